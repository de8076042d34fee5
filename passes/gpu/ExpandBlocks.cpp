//===- ExpandBlocks.cpp - Block accesses to pointer tiles -----------------===//

#include "tilewright/passes/gpu/DevicePass.h"
#include "tilewright/passes/gpu/TileBuilder.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_EXPANDBLOCKSPASS
#include "tilewright/passes/gpu/Passes.h.inc"

namespace {
struct ExpandBlocksPass
    : DevicePass<impl::ExpandBlocksPassBase<ExpandBlocksPass>, Stage::Tile> {
  using DevicePass::DevicePass;

  void run(func::FuncOp kernel, const Device &) final {
    kernel.walk([](tile::BlockAccessOpInterface access) {
      expandBlockAccess(access);
      access->erase();
    });
  }
};
} // namespace

} // namespace tilewright::gpu
