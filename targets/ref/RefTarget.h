//===- RefTarget.h - The reference interpreter as a target ------*- C++ -*-===//
//
// `ref` runs the tile dialect one op at a time. It shares no lowering with the
// other targets, so that they can be held to it, and it checks every access.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_TARGETS_REF_REFTARGET_H
#define TILEWRIGHT_TARGETS_REF_REFTARGET_H

namespace tilewright::ref {

/// Registers the back end and the driver.
void registerTarget();

} // namespace tilewright::ref

#endif // TILEWRIGHT_TARGETS_REF_REFTARGET_H
