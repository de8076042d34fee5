//===- ArtifactFuzzer.cpp - Reads arbitrary artifacts ---------------------===//

#include "tilewright/runtime/Bundle.h"
#include "tilewright/runtime/internal/Envelope.h"
#include "tilewright/runtime/profiler/LineTable.h"

#include <cstdlib>
#include <cstring>

using namespace tilewright::runtime;

/// Mends the checksum of each frame, inner ones first, so that a mutation
/// reaches the parser of the payload.
static std::string mendChecksums(std::string bytes) {
  constexpr size_t lengthAt = 16, payloadAt = 24, framing = payloadAt + 8;
  for (size_t at = bytes.size(); at-- > 0;) {
    std::string_view frame = std::string_view(bytes).substr(at);
    if (frame.size() < framing || !Bundle::hasMagic(frame))
      continue;
    uint64_t length = 0;
    std::memcpy(&length, &frame[lengthAt], sizeof(length));
    if (length > frame.size() - framing)
      continue;
    uint64_t checksum = hashBytes(frame.substr(0, payloadAt + length));
    std::memcpy(&bytes[at + payloadAt + length], &checksum, sizeof(checksum));
  }
  return bytes;
}

// Nothing is loaded: an artifact's code is trusted, as any program is.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string bytes(reinterpret_cast<const char *>(data), size);
  (void)Bundle::deserialize(bytes);
  Expected<Bundle> bundle = Bundle::deserialize(mendChecksums(bytes));
  if (!bundle)
    return 0;
  (void)bundle->writeHeader();
  for (const Artifact &artifact : bundle->getArtifacts()) {
    (void)artifact.getGpuSymbol();
    for (const auto &[key, value] : artifact.metadata)
      (void)profiler::LineTable::deserialize(value);
  }
  Expected<Bundle> again = Bundle::deserialize(bundle->serialize());
  if (!again || again->getArtifacts() != bundle->getArtifacts())
    std::abort();
  return 0;
}
