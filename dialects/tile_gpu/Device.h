//===- Device.h - What the compiler knows of a GPU --------------*- C++ -*-===//
//
// No pass knows a vendor. A vendor's folder under `targets/` describes each of
// its GPUs as a `Device`, and adds those to the `tile_gpu` dialect's
// `DeviceRegistry`. Passes and verifiers then get the one that a function's
// `tilewright.target` names.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_DIALECTS_TILE_GPU_DEVICE_H
#define TILEWRIGHT_DIALECTS_TILE_GPU_DEVICE_H

#include "tilewright/dialects/tile_gpu/Layout.h"
#include "tilewright/dialects/tilewright/TilewrightDialect.h"

#include <mutex>

namespace tilewright::gpu {

// These are the lowering's; see `conversion/tile_to_threads/Emitter.h`.
class Emitter;
class ThreadBuilder;

/// One bit of a position in a dot of `[M, K]` by `[K, N]`. `{.n = 4}` moves
/// four columns to the right. At most one field is set, and none for a lane
/// that only holds a copy.
struct DotBit {
  bool operator==(const DotBit &) const = default;

  Index m = 0, n = 0, k = 0;
};
using DotBits = llvm::SmallVector<DotBit, 8>;

/// The bits of `mask` along one axis, lowest first.
DotBits getBits(Index DotBit::*axis, Index mask);
DotBits operator+(DotBits first, const DotBits &rest);

enum class OperandKind : uint8_t { F64, F32, TF32, F16, BF16, I8, F8, F8FNUZ };

/// One matrix instruction: an `mma.sync`, a `wgmma`, an MFMA or a WMMA. Floats
/// are summed in f32, but for f64.
struct MatrixInstruction {
  /// How an operand or the accumulator is spread over a warp: what each bit of
  /// a register's and a lane's number adds to an element's position. Registers
  /// are in the order that the instruction takes them.
  struct Fragment {
    DotBits registers, lanes;
  };

  std::string name;
  OperandKind kind;
  int64_t m, n, k;
  Fragment lhs, rhs, acc;
  /// Whether a lane may take a longer run along K, and split it over several
  /// instructions. That widens loads, where no special load does better.
  bool takesLongerRuns = false;
  /// Whether `m / 16` warps run it together, on operands in shared memory.
  bool isForWarpGroup = false;
  /// Whether its sums keep fewer bits than the accumulator has.
  bool isImprecise = false;
};

/// The widest access of one thread.
inline constexpr int64_t vectorBytes = 16;
/// Shared memory serves this much at once, from banks of `bankBytes` each.
inline constexpr int64_t bankRowBytes = 128;
inline constexpr int64_t bankBytes = 4;

/// A kind of GPU, and the size of a program on it.
struct Device {
  /// That of the target of the function that `op` is, or is in. Null if it has
  /// no target, or one that is no GPU's.
  static const Device *lookup(mlir::Operation *op);
  /// The same, but says why there is none.
  static const Device *require(mlir::Operation *op);

  /// Null for "fma", or a name that it lacks.
  const MatrixInstruction *findInstruction(llvm::StringRef name) const;
  int getThreads() const { return 1 << (laneBits + warpBits); }
  /// How a scalar is held: by everyone.
  Distribution getUniform() const {
    return {0, Indices(laneBits), Indices(warpBits)};
  }
  /// How a scalar, or a tile with a layout, is held.
  Distribution getDistribution(mlir::Value value) const;

  /// Makes what builds this GPU's instructions.
  std::unique_ptr<Emitter> (*createEmitter)(ThreadBuilder &);
  /// Such as 90 for `sm_90`, and 0x942 for `gfx942`.
  int generation;
  int laneBits, warpBits;
  /// The most that one program may have.
  int64_t sharedBytes;
  /// Whether it has `cp.async`, and a tensor memory accelerator.
  bool hasAsyncCopy = false;
  bool hasTma = false;
  /// Whether there is a load of matrices of 8 rows of 16 bytes, of which each
  /// lane gives one row's address and gets one word of each matrix.
  bool hasLdmatrix = false;
  /// Whether there is the matching store.
  bool hasStmatrix = false;
  /// Whether one instruction folds an `i32` from each lane of a warp.
  bool reducesIntegers = false;
  /// The widest atomic addition of `f32`, `f16` and `bf16`, in bytes; zero if
  /// it takes one element.
  struct {
    int64_t f32 = 0, f16 = 0, bf16 = 0;
  } additionBytes;
  /// How much of a dot's operand shared memory serves at once.
  int64_t operandRowBytes = bankRowBytes;
  /// In order of preference.
  std::vector<MatrixInstruction> instructions;
};

/// The GPUs that one context knows. A vendor adds its own from an extension of
/// the `tile_gpu` dialect.
class DeviceRegistry {
public:
  /// Gives nothing for another vendor's architecture, and leaves `warpBits` to
  /// be filled in.
  using Vendor = std::optional<Device> (*)(llvm::StringRef arch);

  void add(Vendor vendor) { vendors.push_back(vendor); }
  std::optional<Device> describe(llvm::StringRef arch) const;
  /// Null if the architecture is unknown, or cannot run that many warps.
  const Device *find(TargetAttr target);

private:
  llvm::SmallVector<Vendor, 2> vendors;
  std::mutex mutex;
  llvm::DenseMap<mlir::Attribute, std::unique_ptr<Device>> devices;
};

/// Whether `op` is a dot whose instruction is a warp group's.
bool isForWarpGroup(mlir::Operation *op, const Device &device);

} // namespace tilewright::gpu

#endif // TILEWRIGHT_DIALECTS_TILE_GPU_DEVICE_H
