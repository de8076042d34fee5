//===- Errors.h - Making and forwarding the builder's errors ----*- C++ -*-===//

#ifndef TILEWRIGHT_DIALECTS_TILE_BUILDER_INTERNAL_ERRORS_H
#define TILEWRIGHT_DIALECTS_TILE_BUILDER_INTERNAL_ERRORS_H

#include "tilewright/dialects/tile/builder/KernelBuilder.h"

#include "llvm/Support/FormatVariadic.h"

/// Declares `name` as the value of an `llvm::Expected`, or returns its error.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TILEWRIGHT_TRY(name, expected)                                         \
  auto name##OrError = (expected);                                             \
  if (!name##OrError)                                                          \
    return name##OrError.takeError();                                          \
  auto &name = *name##OrError
// NOLINTEND(bugprone-macro-parentheses)

template <>
struct llvm::format_provider<tilewright::tile::DType> {
  static void format(const tilewright::tile::DType &dtype, raw_ostream &os,
                     StringRef) {
    os << dtype.getName();
  }
};

template <>
struct llvm::format_provider<tilewright::tile::Tensor> {
  static void format(const tilewright::tile::Tensor &tensor, raw_ostream &os,
                     StringRef) {
    os << tensor.dtype.getName();
    if (!tensor.getShape().empty())
      os << formatv("[{0}]", iterator_range(tensor.getShape()));
  }
};

namespace tilewright::tile {

/// An error for the kernel's author. A `Tensor` prints as its type.
template <typename... Ts>
llvm::Error refuse(const char *format, const Ts &...values) {
  return llvm::createStringError(llvm::formatv(format, values...).str());
}

inline std::string formatShape(Shape shape) {
  return llvm::formatv("[{0}]", llvm::iterator_range(shape));
}

/// Refuses a shape that no tile can have.
llvm::Error checkShape(Shape shape);

/// Runs MLIR's verifier on `op`, and returns its first complaint.
llvm::Error checkOp(mlir::Operation *op);

} // namespace tilewright::tile

#endif // TILEWRIGHT_DIALECTS_TILE_BUILDER_INTERNAL_ERRORS_H
