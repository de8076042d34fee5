//===- Manifest.cpp - What a module says about its own compilation --------===//

#include "tilewright/targets/Manifest.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace tilewright;

static constexpr StringLiteral manifestAttrName = "tilewright.manifest";

BackendOptions tilewright::parseOptions(ArrayRef<std::string> assignments) {
  BackendOptions options;
  for (StringRef assignment : assignments) {
    auto [name, value] = assignment.split('=');
    options[name.str()] = value;
  }
  return options;
}

SmallVector<std::string>
tilewright::printOptions(const BackendOptions &options) {
  return llvm::map_to_vector(options, [](const auto &option) {
    return option.first + "=" + option.second;
  });
}

static std::optional<SmallVector<std::string>> getStrings(DictionaryAttr fields,
                                                          StringRef name) {
  auto array = fields.getAs<ArrayAttr>(name);
  if (!array || !llvm::all_of(array, llvm::IsaPred<StringAttr>))
    return std::nullopt;
  return llvm::map_to_vector(array.getAsRange<StringAttr>(),
                             [](StringAttr text) { return text.str(); });
}

static std::optional<Manifest> parseManifest(DictionaryAttr fields) {
  if (!fields)
    return std::nullopt;
  auto kernel = fields.getAs<StringAttr>("kernel");
  auto targetName = fields.getAs<StringAttr>("target");
  auto stage = fields.getAs<StringAttr>("stage");
  auto parameters = getStrings(fields, "parameters");
  auto options = getStrings(fields, "options");
  if (!kernel || !targetName || !stage || !parameters || !options)
    return std::nullopt;
  runtime::Expected<runtime::Target> target =
      runtime::Target::parse(targetName.getValue());
  if (!target)
    return std::nullopt;

  Manifest manifest{kernel.str(),
                    {},
                    *target,
                    parseOptions(*options),
                    stage.str(),
                    fields.contains("may_wait"),
                    fields.contains("makes_pointers")};
  for (StringRef parameter : *parameters) {
    auto [name, typeName] = parameter.rsplit(": ");
    auto type = runtime::ParameterType::parse(typeName);
    if (!type)
      return std::nullopt;
    manifest.parameters.push_back({name.str(), *type});
  }
  if (auto multiples = fields.getAs<DenseI64ArrayAttr>("multiples"))
    for (auto [parameter, multiple] :
         llvm::zip(manifest.parameters, multiples.asArrayRef()))
      parameter.multiple = multiple;
  return manifest;
}

FailureOr<Manifest> Manifest::read(ModuleOp module) {
  Attribute attribute = module->getDiscardableAttr(manifestAttrName);
  if (!attribute)
    return Manifest();
  if (std::optional<Manifest> manifest =
          parseManifest(dyn_cast<DictionaryAttr>(attribute)))
    return std::move(*manifest);
  return emitError(module.getLoc())
         << "'" << manifestAttrName
         << "' must hold the strings kernel, target and stage, "
         << "and lists of parameters (\"name: type\") and options "
            "(\"name=value\")";
}

void Manifest::write(ModuleOp module) const {
  Builder builder(module.getContext());
  SmallVector<Attribute> parameterAttrs, optionAttrs;
  for (const runtime::Parameter &parameter : parameters)
    parameterAttrs.push_back(
        builder.getStringAttr(parameter.name + ": " + parameter.type.str()));
  for (const std::string &assignment : printOptions(options))
    optionAttrs.push_back(builder.getStringAttr(assignment));
  NamedAttrList fields;
  fields.set("kernel", builder.getStringAttr(kernel));
  fields.set("parameters", builder.getArrayAttr(parameterAttrs));
  fields.set("target", builder.getStringAttr(target.str()));
  fields.set("options", builder.getArrayAttr(optionAttrs));
  fields.set("stage", builder.getStringAttr(stage));
  auto multiples = llvm::map_to_vector(
      parameters, [](const auto &each) { return int64_t(each.multiple); });
  if (llvm::any_of(multiples, [](int64_t multiple) { return multiple > 1; }))
    fields.set("multiples", builder.getDenseI64ArrayAttr(multiples));
  if (programsMayWait)
    fields.set("may_wait", builder.getUnitAttr());
  if (makesPointers)
    fields.set("makes_pointers", builder.getUnitAttr());
  module->setDiscardableAttr(manifestAttrName,
                             fields.getDictionary(module.getContext()));
}
