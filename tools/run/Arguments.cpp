//===- Arguments.cpp - Binding values to a kernel's parameters ------------===//

#include "tilewright/tools/run/Arguments.h"
#include "tilewright/tools/run/Values.h"

#include "llvm/ADT/STLExtras.h"

using llvm::StringRef;
using namespace tilewright;
using namespace tilewright::runtime;
using namespace tilewright::tools;

Arguments::Arguments(const Artifact &artifact)
    : artifact(&artifact), slots(artifact.parameters.size()),
      extents(slots.size()), arrays(slots.size()) {}

std::optional<size_t> Arguments::findParameter(StringRef reference) const {
  for (auto [index, parameter] : llvm::enumerate(artifact->parameters))
    if (reference == parameter.name || reference == std::to_string(index))
      return index;
  return std::nullopt;
}

Status Arguments::set(size_t index, StringRef text, uint64_t seed) {
  ParameterType type = artifact->parameters[index].type;
  if (!type.isPointer() && !text.ends_with(".npy")) {
    Expected<uint64_t> bits = parseScalar(text, type.element);
    if (!bits)
      return bits.getError();
    slots[index] = *bits;
    return {};
  }
  if (text == "null") {
    extents[index] = {1, 1}; // Known, and empty.
    return {};
  }
  if (type.indirection > 1)
    return invalidInput(
        "an array of pointers cannot be given on the command line");

  Expected<Array> array = parseArray(text, type.element, seed);
  if (!array)
    return array.getError();
  if (Status status = adoptType(*array, type.element); status.failed())
    return status.at(text.str());
  if (!type.isPointer()) {
    if (array->size() != 1)
      return invalidInput(text.str(), ": expected one element, but found ",
                          array->formatType());
    slots[index] = array->getBits(0);
    return {};
  }
  slots[index] = reinterpret_cast<uintptr_t>(array->getBytes().data());
  extents[index] = {slots[index], slots[index] + array->getBytes().size()};
  arrays[index] = std::move(*array);
  return {};
}

Expected<Arguments> Arguments::bind(const Artifact &artifact,
                                    llvm::ArrayRef<std::string> specs,
                                    uint64_t seed) {
  size_t count = artifact.parameters.size();
  if (specs.size() != count)
    return invalidInput(artifact.getSignature(), " takes ", count,
                        " arguments, but got ", specs.size(),
                        "; give each with --arg");
  Arguments arguments(artifact);
  std::vector<std::optional<StringRef>> values(count);
  std::vector<StringRef> unnamed;
  for (StringRef spec : specs) {
    // A path may hold an equals sign too, but then it has a slash or can get
    // one.
    auto [name, value] = spec.split('=');
    if (name == spec || name.contains('/')) {
      unnamed.push_back(spec);
      continue;
    }
    std::optional<size_t> index = arguments.findParameter(name);
    if (!index)
      return invalidInput(artifact.getSignature(), " has no parameter '",
                          name.str(), "'");
    if (std::exchange(values[*index], value))
      return invalidInput("argument '", name.str(), "' is given twice");
  }

  auto next = unnamed.begin();
  for (auto [index, value, parameter] :
       llvm::enumerate(values, artifact.parameters))
    if (Status status = arguments.set(index, value ? *value : *next++,
                                      seed * count + index);
        status.failed())
      return status.at("argument '" + parameter.name + "'");
  return arguments;
}

Expected<const Array *> Arguments::findArray(StringRef reference) const {
  std::optional<size_t> index = findParameter(reference);
  if (!index)
    return invalidInput(artifact->getSignature(), " has no parameter '",
                        reference.str(), "'");
  if (!arrays[*index])
    return invalidInput("argument '", reference.str(), "' is not an array");
  return &*arrays[*index];
}

std::function<void()> Arguments::takeSnapshot() {
  std::vector<std::pair<char *, std::vector<char>>> copies;
  for (std::optional<Array> &array : arrays)
    if (array)
      copies.emplace_back(array->getBytes().data(), array->getBytes().vec());
  // Arrays that did not change are left alone, and so stay in the cores'
  // caches.
  return [copies = std::move(copies)] {
    for (const auto &[data, copy] : copies)
      if (!std::equal(copy.begin(), copy.end(), data))
        llvm::copy(copy, data);
  };
}
