//===- Arguments.cpp - From Python values to a launch's slots -------------===//

#include "tilewright/python/bindings/runtime/Arguments.h"
#include "tilewright/python/bindings/runtime/Callbacks.h"
#include "tilewright/runtime/GpuDriver.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <bit>

namespace tilewright::python {

using runtime::ElementType;

static constexpr unsigned maxNesting = 64;
/// The bytes of a GPU's widest access.
static constexpr uint8_t vectorBytes = 16;
static constexpr size_t maxRememberedConstants = 256;

static std::optional<ElementType> parseScalarType(std::string_view name) {
  using enum ElementType;
  static constexpr std::pair<std::string_view, ElementType> languageNames[] = {
      {"u1", I1},        {"fp16", F16},           {"fp32", F32},
      {"fp64", F64},     {"fp8e4nv", F8E4M3FN},   {"fp8e4b8", F8E4M3FNUZ},
      {"fp8e5", F8E5M2}, {"fp8e5b16", F8E5M2FNUZ}};
  for (auto [spelling, type] : languageNames)
    if (spelling == name)
      return type;
  return runtime::parseElementType(name);
}

namespace {
/// A Python integer between -2^63 and 2^64 - 1.
struct Integer {
  uint64_t bits;
  bool isNegative;

  bool fits(unsigned width, bool isUnsigned) const {
    if (isNegative)
      return !isUnsigned && ~bits >> (width - 1) == 0;
    return static_cast<unsigned>(std::bit_width(bits)) <= width - !isUnsigned;
  }
};
} // namespace

static std::optional<Integer> readInteger(nb::handle value) {
  int overflow = 0;
  int64_t small = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (!overflow)
    return Integer{static_cast<uint64_t>(small), small < 0};
  uint64_t large = PyLong_AsUnsignedLongLong(value.ptr());
  if (!PyErr_Occurred())
    return Integer{large, false};
  PyErr_Clear();
  return std::nullopt;
}

static std::string getTypeName(nb::handle value) {
  return nb::inst_name(value).c_str();
}

Parameter::Parameter(const nb::str &name, bool isConstexpr, bool specializes,
                     bool isConst, std::string type,
                     bool specializesOnAlignment, bool takesAnyElements)
    : name(nb::borrow(intern(name.c_str()))), isConstexpr(isConstexpr),
      specializes(specializes), specializesOnAlignment(specializesOnAlignment),
      isConst(isConst), takesAnyElements(takesAnyElements),
      type(std::move(type)), scalar(parseScalarType(this->type)) {}

ArgumentPack::ArgumentPack(std::string_view kernelName,
                           ConstantKeys &constantKeys,
                           Specialization *specialization)
    : kernelName(kernelName), constantKeys(constantKeys),
      specialization(specialization) {
  key.reserve(256);
  slots.reserve(32);
  // More would be too large for the allocator's quickest path.
  pointers.reserve(8);
}

std::string ArgumentPack::getPlace() const {
  std::string place(kernelName);
  place.append(": argument '").append(viewText(parameter->name));
  for (size_t index : path)
    place.append("[").append(std::to_string(index)).append("]");
  return place + "'";
}

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

void ArgumentPack::addWord(char tag, uint64_t word) {
  key.push_back(tag);
  key.append(reinterpret_cast<const char *>(&word), sizeof(word));
}

void ArgumentPack::addText(char tag, std::string_view text) {
  addWord(tag, text.size());
  key.append(text);
}

void ArgumentPack::addConstant(nb::handle value, unsigned depth) {
  PyObject *object = value.ptr();
  if (value.is_none())
    return key.push_back('N');
  if (PyBool_Check(object))
    return key.push_back(object == Py_True ? 'T' : 'F');
  if (PyLong_CheckExact(object))
    if (std::optional<Integer> integer = readInteger(value))
      return addWord(integer->isNegative ? '-' : '+', integer->bits);
  if (PyFloat_CheckExact(object))
    return addWord('.', std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(object)));
  if (PyUnicode_CheckExact(object))
    return addText('"', viewText(value));
  if (!PyTuple_CheckExact(object) || depth == maxNesting)
    return addObjectKey(value);
  addWord('(', PyTuple_GET_SIZE(object));
  for (nb::handle element : nb::borrow<nb::tuple>(value))
    addConstant(element, depth + 1);
}

void ArgumentPack::addObjectKey(nb::handle value) {
  auto &entries = constantKeys.entries;
  if (auto found = entries.find(value.ptr()); found != entries.end())
    return addText('O', found->second.key);
  auto [text, isImmutable] =
      nb::cast<std::pair<std::string, bool>>(getCallbacks().constantKey(value));
  addText('O', text);
  if (isImmutable && entries.size() < maxRememberedConstants)
    entries[value.ptr()] = {nb::borrow(value), std::move(text)};
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

nb::object ArgumentPack::addType(std::string_view prefix,
                                 std::string_view name) {
  if (!prefix.empty())
    key.append(prefix);
  key.append(name).push_back(';');
  if (!specialization)
    return {};
  return nb::cast(std::string(prefix).append(name));
}

nb::tuple ArgumentPack::getPath() const {
  nb::list where;
  where.append(position);
  for (size_t index : path)
    where.append(index);
  return nb::tuple(where);
}

uint8_t ArgumentPack::getUsefulMultiple() const {
  return parameter->specializesOnAlignment ? vectorBytes : 1;
}

void ArgumentPack::pushSlot(uint64_t bits, uint8_t multiple) {
  slots.push_back(bits);
  multiples.push_back(static_cast<char>(multiple));
  if (specialization)
    specialization->paths.append(getPath());
}

nb::object ArgumentPack::addSlot(std::string_view type, uint64_t bits,
                                 uint8_t multiple) {
  pushSlot(bits, multiple);
  return addType({}, type);
}

nb::object ArgumentPack::addFixed(std::string_view type, nb::handle value) {
  key.push_back('=');
  addConstant(value);
  if (specialization)
    specialization->constants[getPath()] = value;
  return addType({}, type);
}

nb::object ArgumentPack::addInteger(std::string_view type, uint64_t bits) {
  // Knowing that a stride is 1 saves the kernel a test for it.
  if (bits == 1 && (parameter->specializes || !path.empty()))
    return addFixed(type, nb::int_(1));
  return addSlot(type, bits, getUsefulMultiple());
}

void ArgumentPack::pushAddress(nb::handle value, TensorView view) {
  if (view.obstacle && obstacle.empty())
    obstacle = getPlace() + " " + view.obstacle;
  residence = std::max(residence, view.residence);
  pushSlot(view.address, getUsefulMultiple());
  pointers.push_back(
      {slots.size() - 1, parameter, nb::borrow(value), std::move(view)});
}

nb::object ArgumentPack::addPointer(nb::handle value, TensorView view) {
  std::string_view element = view.element;
  bool isConst = view.isReadOnly || parameter->isConst;
  if (std::string_view fixed = parameter->type; fixed.starts_with('*')) {
    isConst |= fixed.starts_with("*k");
    element = fixed.substr(fixed.starts_with("*k") ? 2 : 1);
  }
  pushAddress(value, std::move(view));
  return addType(isConst ? "*k" : "*", element);
}

nb::object ArgumentPack::addDescriptor(nb::handle value) {
  nb::tuple fields(value.attr("_flatten")());
  std::optional<TensorView> base = viewTensor(fields[1]);
  if (!base || base->isReadOnly)
    fail(PyExc_TypeError, "a descriptor's base must be a writable tensor");
  std::optional<ElementType> element = parseScalarType(base->element);
  uint8_t perVector = vectorBytes / (element ? runtime::getBytes(*element) : 1);
  pushAddress(fields[1], std::move(*base));
  // Sizes and strides, and then whether it pads with NaN, which is false if
  // it is a multiple of two.
  nb::tuple numbers(fields[2]);
  for (size_t index = 0; index < numbers.size(); ++index) {
    int64_t number = PyLong_AsLongLong(numbers[index].ptr());
    if (PyErr_Occurred())
      throw nb::python_error();
    path.push_back(index);
    pushSlot(number, index + 1 < numbers.size() ? perVector : 2);
    path.pop_back();
  }
  return addType({}, viewText(fields[0]));
}

nb::object ArgumentPack::addTuple(nb::handle value) {
  if (path.size() == maxNesting)
    fail(PyExc_TypeError, "tuples nest more than ", maxNesting, " deep");
  bool isNamed =
      !PyTuple_CheckExact(value.ptr()) && nb::hasattr(value, "_fields");
  if (isNamed)
    addObjectKey(value.type());
  size_t size = PyTuple_GET_SIZE(value.ptr());
  addWord('(', size);
  nb::list types;
  for (size_t index = 0; index < size; ++index) {
    path.push_back(index);
    if (nb::object type = addValue(PyTuple_GET_ITEM(value.ptr(), index)))
      types.append(type);
    path.pop_back();
  }
  if (!specialization)
    return {};
  return isNamed ? value.type().attr("_make")(types) : nb::tuple(types);
}

nb::object ArgumentPack::addAnnotated(nb::handle value) {
  ElementType type = *parameter->scalar;
  if (type == ElementType::I1)
    return addSlot(parameter->type, static_cast<bool>(nb::bool_(value)));
  if (runtime::isFloat(type)) {
    double number = PyFloat_AsDouble(value.ptr());
    if (PyErr_Occurred())
      throw nb::python_error();
    return addSlot(parameter->type, runtime::encodeFloat(type, number));
  }
  auto integer = readInteger(checked(PyNumber_Index(value.ptr())));
  if (!integer ||
      !integer->fits(8 * runtime::getBytes(type), runtime::isUnsigned(type)))
    fail(PyExc_OverflowError, nb::repr(value).c_str(), " does not fit in ",
         parameter->type);
  return addInteger(parameter->type, integer->bits);
}

nb::object ArgumentPack::addValue(nb::handle value) {
  PyObject *object = value.ptr();
  if (value.is_none())
    return addFixed("constexpr", value);
  if (PyTuple_Check(object))
    return addTuple(value);
  if (parameter->scalar)
    return addAnnotated(value);
  if (PyBool_Check(object))
    return addSlot("u1", object == Py_True);
  if (PyLong_Check(object)) {
    std::optional<Integer> integer = readInteger(value);
    if (!integer)
      fail(PyExc_OverflowError, "an integer must fit in 64 bits");
    if (parameter->type.starts_with('*')) {
      hasRawAddress |= integer->bits != 0;
      return addSlot(parameter->type, integer->bits, getUsefulMultiple());
    }
    if (integer->fits(32, false))
      return addInteger("i32", integer->bits);
    return addSlot(integer->fits(64, false) ? "i64" : "u64", integer->bits,
                   getUsefulMultiple());
  }
  if (PyFloat_CheckExact(object))
    return addSlot("fp32", std::bit_cast<uint32_t>(
                               static_cast<float>(PyFloat_AS_DOUBLE(object))));
  if (std::optional<TensorView> view = viewTensor(value))
    return addPointer(value, std::move(*view));
  if (PyFloat_Check(object))
    return addValue(nb::float_(PyFloat_AS_DOUBLE(object)));
  if (nb::isinstance(value, getCallbacks().constantTypes))
    return addFixed("constexpr", value);
  if (nb::hasattr(value, "_flatten") && nb::hasattr(value, "block_shape"))
    return addDescriptor(value);
  fail(PyExc_TypeError, "expected a tensor, an int, a float, a bool, None or ",
       "a tuple of them, but got ", getTypeName(value),
       "; convert it, or annotate the parameter as tl.constexpr");
}

void ArgumentPack::add(const Parameter &next, nb::handle value) {
  parameter = &next;
  try {
    nb::object type =
        next.isConstexpr ? addFixed("constexpr", value) : addValue(value);
    if (specialization)
      specialization->signature[next.name] = type;
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_TypeError) && !error.matches(PyExc_OverflowError))
      throw;
    fail(error.type(), getPlace(), ": ", nb::str(error.value()).c_str());
  }
  ++position;
}

void ArgumentPack::checkReachable(runtime::Driver &driver, int device) const {
  if (!obstacle.empty())
    fail(PyExc_ValueError, obstacle);
  runtime::GpuDriver *gpu = driver.asGpu();
  for (const Pointer &pointer : pointers) {
    uint64_t address = slots[pointer.slot];
    bool isOnGpu = pointer.view.residence == Residence::Gpu;
    if (!gpu ? !isOnGpu
             : (isOnGpu && pointer.view.device == device) || !address ||
                   unwrap(gpu->canReach(address, device)))
      continue;
    std::string here = !isOnGpu ? "the host's memory"
                       : pointer.view.device < 0
                           ? "memory that is not the host's"
                           : "a GPU's memory (device " +
                                 std::to_string(pointer.view.device) + ")";
    fail(PyExc_ValueError, kernelName, ": argument '",
         viewText(pointer.parameter->name), "' is in ", here,
         ", which the target '", driver.getName(),
         "' cannot reach; move it to ",
         gpu ? "GPU " + std::to_string(device) : "the CPU");
  }
}

void ArgumentPack::move(size_t slot, uint64_t address,
                        runtime::BufferExtent extent) {
  slots.at(slot) = address;
  for (Pointer &pointer : pointers)
    if (pointer.slot == slot)
      pointer.extent = extent;
}

std::vector<runtime::BufferExtent> ArgumentPack::findExtents() const {
  std::vector<runtime::BufferExtent> extents(slots.size());
  // A tensor that cannot be launched on may have no storage to ask about.
  for (const Pointer &pointer : pointers)
    if (!pointer.view.obstacle || pointer.view.residence == Residence::Nowhere)
      extents[pointer.slot] = pointer.extent.isKnown()
                                  ? pointer.extent
                                  : findAllocation(pointer.tensor);
  return extents;
}

std::vector<Hint> ArgumentPack::findHints() const {
  std::vector<Hint> hints(slots.size());
  for (size_t slot = 0; slot < slots.size(); ++slot)
    if (auto multiple = static_cast<uint8_t>(multiples[slot]);
        (slots[slot] & (multiple - 1)) == 0)
      hints[slot].divisibility = multiple;

  std::vector<runtime::BufferExtent> extents = findExtents();
  if (hasRawAddress || !std::ranges::all_of(pointers, [&](const Pointer &each) {
        return extents[each.slot].isKnown();
      }))
    return hints;
  for (const Pointer &pointer : pointers) {
    runtime::BufferExtent own = extents[pointer.slot];
    hints[pointer.slot].isUnaliased =
        std::ranges::none_of(pointers, [&](const Pointer &other) {
          return &other != &pointer && own.begin < extents[other.slot].end &&
                 extents[other.slot].begin < own.end;
        });
  }
  return hints;
}

void ArgumentPack::addHints() {
  std::vector<Hint> hints = findHints();
  for (size_t slot = 0; slot < hints.size(); ++slot) {
    auto [divisibility, isUnaliased] = hints[slot];
    key.push_back(static_cast<char>(2 * divisibility + isUnaliased));
    if (!specialization)
      continue;
    nb::list attrs;
    if (divisibility > 1)
      attrs.append(nb::list(nb::make_tuple("tt.divisibility", divisibility)));
    if (isUnaliased)
      attrs.append(nb::list(nb::make_tuple("tile.unaliased", 1)));
    if (!attrs.empty())
      specialization->attrs[specialization->paths[slot]] = attrs;
  }
}

} // namespace tilewright::python
