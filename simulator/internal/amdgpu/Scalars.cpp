//===- Scalars.cpp - The IR's types and constants, as scalars -------------===//

#include "tilewright/simulator/internal/amdgpu/Translator.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Operator.h"

using namespace tilewright::simulator;
using namespace tilewright::simulator::amdgpu;
using llvm::dyn_cast;
using llvm::isa;

/// Keeps a hostile type from taking all memory.
static constexpr size_t scalarLimit = 1 << 14;

ScalarType Translator::describe(llvm::Type *type) {
  while (type->isAggregateType() && type->getNumContainedTypes())
    type = type->getContainedType(0);
  type = type->getScalarType();
  if (type->isIntegerTy())
    return {type->getIntegerBitWidth()};
  for (auto [id, format] : {std::pair(llvm::Type::FloatTyID, Format::F32),
                            {llvm::Type::HalfTyID, Format::F16},
                            {llvm::Type::BFloatTyID, Format::BF16},
                            {llvm::Type::DoubleTyID, Format::F64}})
    if (type->getTypeID() == id)
      return {getBits(format), format};
  if (type->isVoidTy() || type->isStructTy())
    return {};
  switch (type->isPointerTy() ? type->getPointerAddressSpace() : ~0U) {
  case 0:
    return {64};
  case 1:
  case 4:
    return {.bits = 64, .space = Space::Global};
  case 3:
    return {.space = Space::Shared};
  case 5:
    return {.space = Space::Local};
  case 8:
    return {128};
  default:
    std::string name;
    llvm::raw_string_ostream(name) << *type;
    decline(join("it uses the type ", name));
  }
}

void Translator::listScalars(llvm::Type *type, std::vector<uint8_t> &bits) {
  if (type->isStructTy()) {
    for (llvm::Type *field : type->subtypes())
      listScalars(field, bits);
    return;
  }
  uint64_t count = !type->isVoidTy();
  if (auto *vector = dyn_cast<llvm::VectorType>(type))
    count = vector->getElementCount().isFixed()
                ? vector->getElementCount().getFixedValue()
                : ~0ULL;
  else if (type->isArrayTy())
    count = type->getArrayNumElements();
  for (uint64_t i = 0; i < count; ++i) {
    if (bits.size() > scalarLimit || count > scalarLimit)
      decline("one of its values is too large");
    if (type->isArrayTy())
      listScalars(type->getArrayElementType(), bits);
    else
      for (int left = describe(type).bits; left > 0; left -= 64)
        bits.push_back(std::min(left, 64));
  }
}

std::vector<uint8_t> Translator::listScalars(llvm::Type *type) {
  std::vector<uint8_t> bits;
  listScalars(type, bits);
  return bits;
}

Values Translator::makeRegisters(llvm::Type *type) {
  Values registers;
  for (unsigned bits : listScalars(type))
    registers.push_back(makeRegister(bits));
  return registers;
}

Values Translator::get(const llvm::Value *value) {
  if (const auto *fixed = dyn_cast<llvm::Constant>(value)) {
    if (++constantDepth > 256)
      decline("a constant nests too deeply");
    Values scalars = translateConstant(fixed);
    --constantDepth;
    return scalars;
  }
  auto found = values.find(value);
  if (found == values.end())
    decline("one of its operands has no value");
  return found->second;
}

Values Translator::translateConstant(const llvm::Constant *value) {
  llvm::Type *type = value->getType();
  Values scalars;
  if (isa<llvm::UndefValue>(value) || value->isNullValue()) {
    for (unsigned bits : listScalars(type))
      scalars.push_back(constant(0, bits));
    return scalars;
  }
  if (const auto *expression = dyn_cast<llvm::ConstantExpr>(value))
    return translateOperator(*llvm::cast<llvm::Operator>(expression));
  if (const auto *global = dyn_cast<llvm::GlobalVariable>(value))
    return {locateGlobal(*global)};
  if (const auto *function = dyn_cast<llvm::Function>(value)) {
    if (function->isDeclaration() || function == functions.front())
      decline(join("'", function->getName(),
                   "' is no device function with a body"));
    size_t index = llvm::find(functions, function) - functions.begin();
    if (index == functions.size()) {
      functions.push_back(function);
      addFunction();
    }
    return {constant(getWindow(Space::Function) + index, 64)};
  }
  if (type->isVectorTy() || type->isAggregateType()) {
    size_t count = listScalars(type).size();
    for (unsigned i = 0; scalars.size() < count; ++i)
      llvm::append_range(scalars, get(value->getAggregateElement(i)));
    return scalars;
  }
  if (!isa<llvm::ConstantInt, llvm::ConstantFP>(value))
    decline("one of its constants is of an unknown kind");
  llvm::APInt number =
      isa<llvm::ConstantInt>(value)
          ? value->getUniqueInteger()
          : llvm::cast<llvm::ConstantFP>(value)->getValueAPF().bitcastToAPInt();
  for (unsigned bits : listScalars(type))
    scalars.push_back(constant(
        number.extractBitsAsZExtValue(bits, 64 * scalars.size()), bits));
  return scalars;
}

/// What the device libraries ask of their user, if that is not linked in.
static std::optional<uint32_t> findLibrarySetting(llvm::StringRef name,
                                                  const Architecture &target) {
  unsigned version = target.version;
  if (name == "__oclc_ISA_version")
    return (version >> 12) * 10000 + (version >> 8 & 15) * 1000 +
           (version >> 4 & 15) * 100 + (version & 15);
  if (name == "__oclc_ABI_version")
    return 500;
  if (name == "__oclc_wavefrontsize64")
    return target.warpSize == 64;
  if (name == "__oclc_correctly_rounded_sqrt32")
    return 1;
  if (name.starts_with("__oclc_") && name.ends_with("_opt"))
    return 0;
  return std::nullopt;
}

Value Translator::locateGlobal(const llvm::GlobalVariable &global) {
  ScalarType pointer = describe(global.getType());
  llvm::Type *type = global.getValueType();
  if (!type->isSized() || type->isScalableTy() ||
      pointer.space == Space::Local || pointer.bits > 64)
    decline(
        join("the variable '", global.getName(), "' has no place in memory"));
  uint64_t bytes = layout.getTypeAllocSize(type);
  uint64_t alignment = layout.getPreferredAlign(&global).value();
  bool isShared = pointer.space == Space::Shared;
  if (isShared && global.isDeclaration() && !bytes)
    return getDynamicShared(alignment);
  auto [entry, isNew] = globals.try_emplace(&global);
  if (!isNew)
    return constant(entry->second, pointer.bits);

  Code &code = getCode();
  entry->second = code.addVariable(isShared ? Space::Shared : Space::Static,
                                   bytes, alignment);
  if (!isShared && global.hasInitializer()) {
    uninitialized.push_back(&global);
  } else if (!isShared) {
    auto setting = findLibrarySetting(global.getName(), code.architecture);
    if (!setting || bytes > 4)
      decline(join("'", global.getName(), "' is defined in another module"));
    std::memcpy(code.staticData.data() + uint32_t(entry->second), &*setting,
                bytes);
  }
  return constant(entry->second, pointer.bits);
}

void Translator::initialize(const llvm::Constant *value, uint64_t address) {
  llvm::Type *type = value->getType();
  if (isa<llvm::UndefValue>(value) || value->isNullValue())
    return;
  if (type->isAggregateType()) {
    auto *structure = dyn_cast<llvm::StructType>(type);
    for (unsigned i = 0;
         const llvm::Constant *part = value->getAggregateElement(i); ++i)
      initialize(
          part,
          address +
              (structure
                   ? layout.getStructLayout(structure)->getElementOffset(i)
                   : i * layout.getTypeAllocSize(part->getType())));
    return;
  }
  for (Value byte : regroup(get(value), 8)) {
    if (!byte.isConstant() || address >= getCode().staticData.size())
      decline("a variable has an initial value that is no constant");
    getCode().staticData[address++] = byte.number;
  }
}

void Translator::initializeGlobals() {
  while (!uninitialized.empty()) {
    const llvm::GlobalVariable *global = uninitialized.back();
    uninitialized.pop_back();
    initialize(global->getInitializer(), uint32_t(globals[global]));
  }
}
