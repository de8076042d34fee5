//===- Module.cpp - The extension module tilewright._compiler -------------===//

#include "tilewright/python/bindings/compiler/Module.h"
#include "tilewright/passes/ParameterEffects.h"
#include "tilewright/targets/Compile.h"
#include "tilewright/targets/Probes.h"
#include "tilewright/targets/Registration.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

namespace nb = nanobind;
using namespace nb::literals;
using namespace tilewright;
using namespace tilewright::python;

std::shared_ptr<mlir::MLIRContext> python::createContext() {
  mlir::DialectRegistry registry;
  registerAllDialects(registry);
  return std::make_shared<mlir::MLIRContext>(
      registry, mlir::MLIRContext::Threading::DISABLED);
}

namespace {
struct AssemblerError : std::runtime_error {
  using std::runtime_error::runtime_error;
};
} // namespace

template <typename T>
static T valueOrThrow(runtime::Expected<T> result) {
  if (!result && result.getError().getKind() == runtime::ErrorKind::Assembler)
    throw AssemblerError(result.getError().getMessage());
  if (!result)
    throw std::runtime_error(result.getError().getMessage());
  return std::move(*result);
}

static std::string printModule(const Module &module, bool locations) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module.op.get().print(os, mlir::OpPrintingFlags().enableDebugInfo(locations));
  return text;
}

/// For each parameter: its name, and how many ops read and write through it.
static nb::list listEffects(const Module &module) {
  nb::list effects;
  for (auto kernel : module.op.get().getOps<mlir::FunctionOpInterface>())
    for (auto [parameter, counts] : llvm::zip_equal(
             kernel.getArguments(), tile::findParameterEffects(kernel))) {
      auto named = llvm::dyn_cast<mlir::NameLoc>(parameter.getLoc());
      effects.append(nb::make_tuple(named ? named.getName().str() : "",
                                    counts.reads, counts.writes));
    }
  return effects;
}

static Module parseModule(const std::string &text, const std::string &name) {
  Module module{createContext(), {}};
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, name), {});
  std::string diagnostics;
  llvm::raw_string_ostream os(diagnostics);
  mlir::SourceMgrDiagnosticHandler handler(sources, module.context.get(), os);
  module.op =
      mlir::parseSourceFile<mlir::ModuleOp>(sources, module.context.get());
  if (!module.op)
    throw std::runtime_error(diagnostics);
  return module;
}

static nb::bytes compileModule(const Module &module, const std::string &target,
                               const BackendOptions &backendOptions,
                               const std::vector<std::string> &keepStages,
                               const std::string &dumpDirectory) {
  std::string artifact;
  {
    nb::gil_scoped_release release;
    CompileOptions options{.backendOptions = backendOptions,
                           .keepStages = keepStages,
                           .dumpDirectory = dumpDirectory};
    artifact =
        valueOrThrow(compile(module.op.get(),
                             valueOrThrow(runtime::Target::parse(target)),
                             options))
            .serialize();
  }
  return nb::bytes(artifact.data(), artifact.size());
}

static nb::bytes compileProbeImage(const nb::bytes &image,
                                   runtime::profiler::Probe probe) {
  runtime::Artifact artifact = valueOrThrow(
      runtime::Artifact::deserialize({image.c_str(), image.size()}));
  std::string compiled;
  {
    nb::gil_scoped_release release;
    compiled = valueOrThrow(compileProbe(artifact, probe)).serialize();
  }
  return nb::bytes(compiled.data(), compiled.size());
}

static std::vector<std::string> getOptionNames(const std::string &target) {
  std::string kind = valueOrThrow(runtime::Target::parse(target)).kind;
  std::vector<std::string> names;
  for (const OptionDescription &option :
       valueOrThrow(findBackend(kind))->getOptions())
    names.push_back(option.name);
  return names;
}

NB_MODULE(_compiler, module) {
  registerAllTargets();
  nb::exception<AssemblerError> assemblerError(module, "AssemblerError");
  nb::class_<Module>(module, "Module")
      .def("__str__",
           [](const Module &self) { return printModule(self, false); })
      .def("list_effects", listEffects)
      .def("text", printModule, "locations"_a = true);
  module.def("parse", parseModule, "text"_a, "name"_a = "<text>");
  module.def("compile", compileModule, "module"_a, "target"_a, "options"_a,
             "keep_stages"_a, "dump_directory"_a);
  module.def("compile_probe", compileProbeImage, "image"_a, "probe"_a);
  module.def("backend_options", getOptionNames, "target"_a);
  bindBuilder(module);
}
