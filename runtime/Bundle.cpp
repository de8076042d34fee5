//===- Bundle.cpp - One kernel for several targets ------------------------===//

#include "tilewright/runtime/Bundle.h"
#include "tilewright/runtime/internal/Envelope.h"

#include <algorithm>

using namespace tilewright::runtime;

static constexpr Format bundleFormat = {"\x89TWBNDL\n", 1, "artifact"};

Expected<Bundle> Bundle::create(std::vector<Artifact> artifacts) {
  if (artifacts.empty())
    return invalidInput("expected a kernel for at least one target");
  for (const Artifact &artifact : artifacts)
    if (artifact.getSignature() != artifacts.front().getSignature())
      return invalidInput("expected one kernel for every target, but found ",
                          artifacts.front().getSignature(), " for '",
                          artifacts.front().target.str(), "' and ",
                          artifact.getSignature(), " for '",
                          artifact.target.str(), "'");
  return Bundle(std::move(artifacts));
}

bool Bundle::hasMagic(std::string_view bytes) {
  return bytes.starts_with(bundleFormat.magic) || Artifact::hasMagic(bytes);
}

std::string Bundle::serialize() const {
  if (artifacts.size() == 1)
    return artifacts.front().serialize();
  EnvelopeWriter out;
  out.writeNumber(artifacts.size());
  for (const Artifact &artifact : artifacts)
    out.writeBytes(artifact.serialize());
  return out.seal(bundleFormat);
}

Expected<Bundle> Bundle::deserialize(std::string_view bytes) {
  std::vector<std::string_view> images;
  if (bytes.starts_with(bundleFormat.magic)) {
    Expected<EnvelopeReader> in = EnvelopeReader::open(bundleFormat, bytes);
    if (!in)
      return in.getError();
    for (uint64_t left = in->readCount(); left > 0; --left)
      images.push_back(in->readBytes());
    if (!in->isFinished())
      return invalidInput("the artifact is malformed");
  } else {
    images.push_back(bytes);
  }
  std::vector<Artifact> artifacts;
  for (std::string_view image : images) {
    Expected<Artifact> artifact = Artifact::deserialize(image);
    if (!artifact)
      return artifact.getError();
    artifacts.push_back(std::move(*artifact));
  }
  return create(std::move(artifacts));
}

/// Greater for code that asks more of a processor, or is for a later GPU.
static auto getRank(const Artifact *artifact) {
  const std::string &architecture = artifact->target.architecture;
  return std::tuple(artifact->requiredFeatures.size(), architecture.size(),
                    architecture);
}

static Expected<std::unique_ptr<Kernel>> loadOn(const Artifact &artifact,
                                                int device) {
  Expected<std::unique_ptr<Kernel>> kernel = loadKernel(artifact);
  if (kernel)
    TILEWRIGHT_RETURN_IF_FAILED((*kernel)->prepare({device}));
  return kernel;
}

Expected<std::unique_ptr<Kernel>> Bundle::load(std::string_view target,
                                               int device) const {
  if (target.empty())
    target = artifacts.front().target.kind;
  std::vector<const Artifact *> candidates;
  std::string names;
  for (const Artifact &artifact : artifacts) {
    if (artifact.target.kind == target || artifact.target.str() == target)
      candidates.push_back(&artifact);
    names += (names.empty() ? "" : ", ") + artifact.target.str();
  }
  std::ranges::sort(candidates, std::greater(), getRank);

  Status refusal =
      makeError(ErrorKind::Unsupported, "'", artifacts.front().name,
                "' was not compiled for '", target, "', but for: ", names);
  std::string reasons;
  for (const Artifact *artifact : candidates) {
    Expected<std::unique_ptr<Kernel>> kernel = loadOn(*artifact, device);
    if (kernel)
      return kernel;
    reasons += (reasons.empty() ? "" : "\n") + kernel.getError().getMessage();
    refusal = {kernel.getError().getKind(), reasons};
  }
  return refusal;
}
