//===- Driver.cpp - The simulator as the target `sim` ---------------------===//

#include "tilewright/simulator/Driver.h"
#include "tilewright/runtime/GpuDriver.h"
#include "tilewright/runtime/Interrupt.h"
#include "tilewright/runtime/RunningKernel.h"
#include "tilewright/runtime/TensorMaps.h"
#include "tilewright/simulator/TensorMap.h"
#include "tilewright/simulator/internal/engine/Code.h"
#include "tilewright/simulator/internal/engine/Failure.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <fstream>

using namespace tilewright;
using namespace tilewright::simulator;
using runtime::Artifact;
using runtime::ErrorKind;
using runtime::Expected;
using runtime::Status;

/// Few, so that a persistent kernel's programs each take several tiles.
static constexpr int64_t computeUnits = 4;

static Status toStatus(const Fault &fault) {
  if (fault.kind == FaultKind::InvalidLaunch)
    return runtime::invalidInput(fault.message);
  if (fault.kind == FaultKind::Interrupted)
    return runtime::Interrupt::getError();
  if (fault.kind == FaultKind::Trap)
    return {ErrorKind::AssertionFailed, fault.message};
  std::string kind(getName(fault.kind));
  return {ErrorKind::SimulatorFault, fault.message.starts_with(kind)
                                         ? fault.message
                                         : kind + ": " + fault.message};
}

static MemoryRange toRange(uint64_t begin, uint64_t end, bool isWritable) {
  return {reinterpret_cast<void *>(begin), end - begin, isWritable};
}

std::vector<MemoryRange> simulator::findMappedMemory() {
  std::vector<MemoryRange> ranges;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    uint64_t begin = 0, end = 0;
    char dash = 0;
    std::string rights;
    if (!(fields >> std::hex >> begin >> dash >> end >> rights) ||
        !rights.starts_with('r'))
      continue;
    // One allocation may lie in several, as after `madvise` or `fork`.
    bool isWritable = rights.starts_with("rw");
    if (!ranges.empty() && ranges.back().isWritable == isWritable &&
        reinterpret_cast<uint64_t>(ranges.back().data) + ranges.back().bytes ==
            begin)
      ranges.back().bytes += end - begin;
    else
      ranges.push_back(toRange(begin, end, isWritable));
  }
  return ranges;
}

static std::vector<MemoryRange> findMemory(const Artifact &artifact,
                                           const runtime::Launch &launch) {
  std::vector<MemoryRange> ranges;
  bool reachesAll = artifact.makesPointers;
  for (size_t index = 0; index < artifact.parameters.size(); ++index) {
    if (!artifact.parameters[index].type.isPointer() ||
        !launch.arguments[index])
      continue;
    if (launch.extents.empty() || !launch.extents[index].isKnown()) {
      reachesAll = true;
      continue;
    }
    auto [begin, end] = launch.extents[index];
    const runtime::Parameter &parameter = artifact.parameters[index];
    ranges.push_back({reinterpret_cast<void *>(begin), end - begin,
                      /*isWritable=*/true, parameter.name,
                      launch.arguments[index],
                      runtime::getBytes(parameter.type.element)});
  }
  if (reachesAll)
    std::ranges::copy(findMappedMemory(), std::back_inserter(ranges));
  return ranges;
}

static void addCounts(const Counts &counts, runtime::Counters &counters) {
  counters["instructions"] += counts.sumInstructions();
  for (unsigned index = 0; index < instructionClassCount; ++index)
    counters["instructions." + std::string(getName(InstructionClass(index)))] +=
        counts.instructions[index];
  counters["sectors"] += counts.sectors;
  counters["sectors_needed"] += counts.sectorsNeeded;
  counters["bank_conflicts"] += counts.bankConflicts;
  counters["barriers"] += counts.barriers;
}

static std::string_view readVariable(const char *name, const char *otherwise) {
  const char *variable = std::getenv(name);
  return variable && *variable ? variable : otherwise;
}

static Expected<Options> readOptions() {
  Options options = {.countLines = false};
  std::string_view text = readVariable("TILEWRIGHT_SIM_SEED", "0");
  auto [stop, error] = std::from_chars(text.begin(), text.end(), options.seed);
  if (error != std::errc() || stop != text.end())
    return runtime::invalidInput(
        "TILEWRIGHT_SIM_SEED must be a whole number, but is '", text, "'");
  text = readVariable("TILEWRIGHT_SIM_RACES", "block");
  if (text != "none" && text != "block" && text != "grid")
    return runtime::invalidInput(
        "TILEWRIGHT_SIM_RACES must be none, block or grid, but is '", text,
        "'");
  options.races = text == "none"    ? RaceCheck::None
                  : text == "block" ? RaceCheck::WithinBlocks
                                    : RaceCheck::BetweenBlocks;
  std::istringstream places(
      std::string(readVariable("TILEWRIGHT_ALLOW_RACES", "")));
  for (std::string place; std::getline(places, place, ';');)
    options.allowedRaces.push_back(place);
  return options;
}

static Status encode(const runtime::TensorMapFields &fields, std::byte *place) {
  Result<TensorMap> map =
      encodeTensorMap({.dataType = fields.dataType,
                       .address = fields.address,
                       .sizes = {fields.sizes.data(), fields.rank},
                       .strides = {fields.strides.data(), fields.rank - 1},
                       .box = {fields.box.data(), fields.rank},
                       .swizzle = fields.swizzle});
  if (const auto *fault = std::get_if<Fault>(&map))
    return toStatus(*fault);
  std::ranges::copy(std::get<TensorMap>(map), place);
  return {};
}

namespace {
class SimKernel final : public runtime::Kernel {
public:
  SimKernel(Artifact artifact, Program program,
            std::vector<runtime::TensorMapRecipe> recipes)
      : Kernel(std::move(artifact)), program(std::move(program)),
        recipes(std::move(recipes)) {}

private:
  Status run(const runtime::Launch &launch) const final {
    const Artifact &artifact = getArtifact();
    if (artifact.target.architecture.starts_with("sm_"))
      if (Status status = runtime::checkCudaGrid(launch.grid); status.failed())
        return status;
    auto [x, y, z] = launch.grid;
    size_t limit = program.getResidentLimit(artifact.threadsPerProgram,
                                            artifact.scratchBytes);
    if (runtime::isCooperative(artifact) && __int128_t(x) * y * z > limit)
      return runtime::refuseCooperativeGrid(launch.grid)
          .at("cannot launch '" + artifact.name + "'");
    Expected<Options> options = readOptions();
    if (!options)
      return options.getError();
    options->countTraffic = launch.counters != nullptr;
    std::vector<std::byte> parameters(program.getParameterBytes());
    auto parameter = program.getParameters().begin();
    for (const uint64_t &slot : launch.arguments) {
      std::memcpy(&parameters[parameter->offset], &slot, parameter->bytes);
      ++parameter;
    }
    for (const runtime::TensorMapRecipe &recipe : recipes) {
      std::byte *place = &parameters[parameter++->offset];
      if (auto fields = recipe.fill(launch.arguments))
        TILEWRIGHT_RETURN_IF_FAILED(encode(*fields, place));
    }
    std::vector<MemoryRange> memory = findMemory(artifact, launch);
    runtime::Interrupt interrupt(launch.isInterrupted);
    runtime::RunningKernel running(artifact.name);
    Result<Counters> result =
        program.launch({.grid = {uint32_t(x), uint32_t(y), uint32_t(z)},
                        .threads = {uint32_t(artifact.threadsPerProgram), 1, 1},
                        .dynamicSharedBytes = uint32_t(artifact.scratchBytes),
                        .parameters = parameters,
                        .memory = memory,
                        .options = *options,
                        .isInterrupted = [&] { return interrupt.poll(); }});
    (void)std::fflush(stdout);
    if (const auto *fault = std::get_if<Fault>(&result))
      return toStatus(*fault);
    if (launch.counters)
      addCounts(std::get<Counters>(result).total, *launch.counters);
    return {};
  }

  Program program;
  std::vector<runtime::TensorMapRecipe> recipes;
};

class SimDriver final : public runtime::Driver {
public:
  std::string_view getName() const final { return "sim"; }

  Expected<runtime::DeviceProperties>
  getProperties(const runtime::Target &target, int) const final {
    auto known =
        capture([&] { return Architecture::parse(target.architecture); });
    if (const auto *fault = std::get_if<Fault>(&known))
      return runtime::invalidInput(fault->message);
    return runtime::DeviceProperties{"simulated " + target.architecture,
                                     computeUnits,
                                     std::get<Architecture>(known).sharedLimit};
  }

  Expected<std::unique_ptr<runtime::Kernel>> load(Artifact artifact) final {
    Result<Program> loaded = Program::load(
        artifact.code, artifact.getGpuSymbol(), artifact.target.architecture);
    if (const auto *fault = std::get_if<Fault>(&loaded))
      return toStatus(*fault);
    auto &program = std::get<Program>(loaded);
    std::span<const Parameter> parameters = program.getParameters();
    auto recipes = runtime::TensorMapRecipe::find(artifact);
    if (!recipes)
      return recipes.getError();
    size_t own = artifact.parameters.size();
    if (parameters.size() != own + recipes->size() ||
        std::ranges::any_of(parameters, [&](const Parameter &parameter) {
          return size_t(&parameter - parameters.data()) < own
                     ? parameter.bytes > sizeof(uint64_t)
                     : parameter.bytes != sizeof(TensorMap);
        }))
      return runtime::invalidInput("cannot load kernel '", artifact.name,
                                   "': its parameters do not match its code");
    if (Status status = runtime::checkSharedMemory(
            artifact,
            program.getSharedLimit() - program.getStaticSharedBytes());
        status.failed())
      return status;
    runtime::RunningKernel::watchFaults();
    return std::make_unique<SimKernel>(std::move(artifact), std::move(program),
                                       std::move(*recipes));
  }
};
} // namespace

std::unique_ptr<runtime::Driver> simulator::createDriver() {
  return std::make_unique<SimDriver>();
}
