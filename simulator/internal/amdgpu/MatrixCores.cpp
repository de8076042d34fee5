//===- MatrixCores.cpp - AMD's MFMA and WMMA ------------------------------===//

#include "tilewright/simulator/internal/amdgpu/Call.h"

#include "tilewright/simulator/internal/engine/Matrix.h"
#include "tilewright/simulator/internal/engine/Warp.h"

#include <charconv>
#include <cmath>

using namespace tilewright::simulator;
using namespace tilewright::simulator::amdgpu;
using Locator = std::function<Place(unsigned, unsigned)>;

static Fragment makeFragment(const Call &call, std::string_view role,
                             const Values &values, ElementType type,
                             unsigned rows, unsigned columns,
                             const Locator &locate) {
  Emitter &out = call.out;
  return {type, out.place(out.regroup(values, type.bits == 64 ? 64 : 32)),
          tabulatePlaces(out.getCode(), join(call.name, role), rows, columns,
                         locate)};
}

/// Needs the whole wave, and gives every lane a result.
template <typename Body>
static void emitProduct(Emitter &out, Body body) {
  out.act([body = std::move(body)](Warp &warp, Mask) {
    if (!warp.isComplete())
      return Step::Gather;
    body(warp);
    return Step::Next;
  });
  out.count(InstructionClass::Matrix);
}

/// Reads a shape such as `32x32x8`, and returns what follows it.
static std::string_view parseShape(std::string_view name, Product &product) {
  const char *next = &name[name.rfind('.', name.find('x'))];
  for (unsigned *size : {&product.m, &product.n, &product.k})
    next = std::from_chars(next + 1, name.end(), *size).ptr;
  return {next + (next != name.end() && *next == '.'), name.end()};
}

static ElementType getInputType(const Call &call, std::string_view name) {
  using enum Format;
  bool isOcp = call.out.getCode().architecture.version == 0x950;
  if (name.starts_with("i8"))
    return ElementType::ofInteger(8, /*isSigned=*/true);
  for (auto [prefix, format] : {std::pair("f64", F64),
                                {"f32", F32},
                                {"xf32", TF32},
                                {"f16", F16},
                                {"bf16", BF16},
                                {"fp8", isOcp ? E4M3 : E4M3FNUZ},
                                {"bf8", isOcp ? E5M2 : E5M2FNUZ}})
    if (name.starts_with(prefix))
      return ElementType::of(format);
  call.out.decline();
}

/// Each generation has added wider operands, and CDNA 3 dropped some.
static void checkGeneration(const Call &call, const Product &product,
                            ElementType input, std::string_view suffix) {
  unsigned laneBits = product.m * product.k * product.batch * input.bits / 64;
  bool isFp8 = input.bits == 8 && input.kind == ElementType::Kind::Float;
  bool isSingle = product.batch == 1;
  if (input.format == Format::TF32)
    call.require(0x942, 0x942);
  else if (laneBits > 64)
    call.require(0x950, 0x950);
  else if (isFp8 || (input.bits == 8 && laneBits == 64))
    call.require(0x942, 0x950);
  else if (suffix == "bf16" || (input.bits == 8 && isSingle))
    call.require(0x908, 0x90a);
  else
    call.require(input.bits == 64 || suffix == "bf16.1k" ? 0x90a : 0x908,
                 0x950);
}

/// Sets `c` and `d`. A lane holds runs of four rows, but single rows of F64.
static void placeAccumulator(const Call &call, Product &product,
                             const Values &results) {
  unsigned m = product.m, run = call.resultType.bits == 64 ? 1 : 4;
  ElementType type = call.name.starts_with("amdgcn.mfma.i32")
                         ? ElementType::ofInteger(32, /*isSigned=*/true)
                         : ElementType::of(call.resultType.format);
  auto locate = [&](unsigned row, unsigned column) -> Place {
    if (run == 1 && m == 4)
      return {row % 4 * 16 + row / 4 * 4 + column, 0};
    unsigned groups = 64 / m, index = row / run;
    return {index % groups * m + column, index / groups * run + row % run};
  };
  unsigned rows = product.batch * m;
  product.c = makeFragment(call, "c", call[2].values, type, rows, m, locate);
  product.d = makeFragment(call, "c", results, type, rows, m, locate);
}

/// Multiplies each run of 32 along K by the power of two that a lane holds.
static void applyScales(const Warp &warp, Row scales, unsigned size,
                        float *matrix, size_t step, size_t depthStep) {
  for (unsigned lane = 0; lane < 64; ++lane) {
    uint32_t exponent = warp.at(scales)[lane];
    float scale = exponent == 255 ? NAN : std::ldexp(1.0F, exponent - 127);
    for (unsigned depth = lane / size * 32, end = depth + 32; depth < end;
         ++depth)
      matrix[lane % size * step + depth * depthStep] *= scale;
  }
}

static void emitScaledProduct(const Call &call, Product product) {
  call.require(0x950, 0x950);
  Emitter &out = call.out;
  unsigned size = product.m, k = product.k;
  std::array<Row, 2> scales;
  for (unsigned side = 0; side < 2; ++side) {
    uint64_t code = call.getConstant(3 + side);
    if (code > 1 && code != 4)
      out.decline("it takes FP8 and FP4 here, but not FP6");
    ElementType type = ElementType::of(code == 4   ? Format::E2M1
                                       : code == 1 ? Format::E5M2
                                                   : Format::E4M3);
    Values words = call[side].values;
    words.resize(type.bits);
    // Each 16 bytes of a lane are a run along K.
    auto locate = [&](unsigned row, unsigned column) -> Place {
      unsigned depth = side ? row : column, run = 128 / type.bits;
      unsigned groups = 64 / size, index = depth / run;
      return {index % groups * size + (side ? column : row),
              index / groups * run + depth % run};
    };
    (side ? product.b : product.a) =
        makeFragment(call, join(side, " ", type.bits), words, type,
                     side ? k : size, side ? size : k, locate);
    // LLVM takes two scales of constant 0 to mean none.
    bool isScaled = !call.get(6).is(0) || !call.get(8).is(0);
    scales[side] = out.place(
        isScaled ? out.extract(call.get(6 + 2 * side),
                               call.getConstant(5 + 2 * side) % 4 * 8, 8)
                 : constant(127));
  }
  emitProduct(out, [=](const Warp &warp) {
    std::array<float, 2048> left, right;
    Product::unpack(warp, product.a, left.data());
    Product::unpack(warp, product.b, right.data());
    applyScales(warp, scales[0], size, left.data(), k, 1);
    applyScales(warp, scales[1], size, right.data(), 1, size);
    product.accumulate(warp, left.data(), right.data(), /*addsC=*/true);
  });
}

/// The lane whose B stands in for that of `lane`.
static unsigned broadcastLanes(unsigned pattern, unsigned lane) {
  if (pattern >= 4)
    return lane % 16 + 16 * (pattern - 4);
  return pattern == 0   ? lane
         : pattern == 3 ? (lane + 16) % 64
                        : lane % 32 + 32 * (pattern - 1);
}

Values amdgpu::emitMfma(const Call &call) {
  call.require(0x908, 0x950);
  Product product;
  std::string_view suffix = parseShape(call.name, product);
  unsigned size = product.m, k = product.k;
  unsigned batch = product.batch = call.resultCount * 64 / (size * size);
  Values results = call.makeResults();
  placeAccumulator(call, product, results);
  if (suffix == "f8f6f4") {
    emitScaledProduct(call, std::move(product));
    return results;
  }

  ElementType aType = getInputType(call, suffix);
  ElementType bType =
      suffix.find("8.") == 2 ? getInputType(call, suffix.substr(4)) : aType;
  checkGeneration(call, product, aType, suffix);
  uint64_t groupLog = call.getConstant(3), chosen = call.getConstant(4);
  uint64_t pattern = call.getConstant(5);
  if (groupLog > 4 || batch >> groupLog == 0 || chosen >> groupLog ||
      pattern > 7 || (aType.bits == 64 && (groupLog || pattern)))
    call.out.decline("its modifiers do not suit its shape");
  unsigned run = k * size * batch / 64;
  auto locate = [&](unsigned block, unsigned index, unsigned depth) -> Place {
    return {index + size * (block + batch * (depth / run)), depth % run};
  };
  product.a =
      makeFragment(call, join("a", groupLog, " ", chosen), call[0].values,
                   aType, batch * size, k, [&](unsigned row, unsigned depth) {
                     return locate((row / size & ~lowBits(groupLog)) | chosen,
                                   row % size, depth);
                   });
  product.b = makeFragment(call, join("b", pattern), call[1].values, bType,
                           batch * k, size, [&](unsigned row, unsigned column) {
                             Place place = locate(row / k, column, row % k);
                             place.lane = broadcastLanes(pattern, place.lane);
                             return place;
                           });
  emitProduct(call.out, [product](const Warp &warp) { product.run(warp); });
  return results;
}

static void checkHalves(const Warp &warp, const Fragment &fragment) {
  for (Row row : fragment.rows)
    if (!std::equal(warp.at(row), warp.at(row) + 16, warp.at(row) + 16))
      warp.fail(FaultKind::Unsupported, 16,
                "lanes 16 to 31 must repeat the operands of lanes 0 to 15");
}

Values amdgpu::emitWmma(const Call &call) {
  call.require(0x1100, 0x11ff);
  Emitter &out = call.out;
  Product product;
  std::string_view suffix = parseShape(call.name, product);
  bool isInteger = suffix.starts_with("iu");
  const Values &start = call[isInteger ? 4 : 2].values;
  bool hasHalves = call.resultType.bits == 16;
  if (product.k != 16 || start.size() != (hasHalves ? 16 : 8) ||
      suffix.find("8.") != suffix.npos)
    out.decline("only RDNA 3's forms for waves of 32 are known");

  for (unsigned side = 0; side < 2; ++side) {
    ElementType type = isInteger
                           ? ElementType::ofInteger(suffix[2] - '0',
                                                    call.getConstant(2 * side))
                           : getInputType(call, suffix);
    Fragment &fragment = side ? product.b : product.a;
    fragment = makeFragment(
        call, side ? "b" : "a", call[isInteger ? 2 * side + 1 : side].values,
        type, 16, 16, [&](unsigned row, unsigned column) {
          return side ? Place{column, row} : Place{row, column};
        });
    if (fragment.rows.size() * 32 != 16U * type.bits)
      out.decline("only RDNA 3's forms for waves of 32 are known");
  }
  // A result of 16 bits takes one half of each register, and leaves the other.
  unsigned half = hasHalves && call.getConstant(3);
  ElementType type = isInteger   ? ElementType::ofInteger(32, /*isSigned=*/true)
                     : hasHalves ? product.a.type
                                 : ElementType::of(Format::F32);
  Values results = out.regroup(start, 32);
  for (Value &result : results) {
    Value fresh = out.makeRegister(32);
    out.assign(fresh, result);
    result = fresh;
  }
  product.c = product.d = makeFragment(
      call, join("c", half), results, type, 16, 16,
      [&](unsigned row, unsigned column) -> Place {
        return {row % 2 * 16 + column, (row / 2 << hasHalves) + half};
      });
  product.saturates = isInteger && call.getConstant(5);
  emitProduct(out, [product](const Warp &warp) {
    checkHalves(warp, product.a);
    checkHalves(warp, product.b);
    product.run(warp);
  });
  return out.regroup(results, call.resultType.bits);
}
