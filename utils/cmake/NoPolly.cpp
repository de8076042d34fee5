//===- NoPolly.cpp - A stand-in for a missing archive ---------------------===//

/// Debian's archives of LLVM refer to Polly but do not include it. Only
/// link-time optimisation would call this, and Tilewright runs none.
// NOLINTNEXTLINE(misc-use-internal-linkage)
void getPollyPluginInfo() { __builtin_trap(); }
