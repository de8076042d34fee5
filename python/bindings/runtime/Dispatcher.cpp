//===- Dispatcher.cpp - What `kernel[grid](...)` does ---------------------===//
//
// A warm launch binds its arguments, finds its variant and runs it without
// entering a Python frame. Anything slower is a call back to the JITFunction.
//
//===----------------------------------------------------------------------===//

#include "tilewright/python/bindings/runtime/Launch.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>

namespace tilewright::python {

using namespace nb::literals;
using runtime::Queue;

namespace {
/// The arguments of a vectorcall: positional ones, then one for each keyword.
struct Call {
  PyObject *const *values;
  size_t numPositional;
  PyObject *keywords;

  size_t getNumKeywords() const {
    return keywords ? PyTuple_GET_SIZE(keywords) : 0;
  }
  nb::handle getKeyword(size_t index) const {
    return PyTuple_GET_ITEM(keywords, index);
  }
  nb::handle getKeywordValue(size_t index) const {
    return values[numPositional + index];
  }
};

struct BoundCall {
  /// One for each parameter.
  std::vector<nb::handle> values;
  /// The keywords that name no parameter, or that name an option too.
  std::vector<std::pair<nb::handle, nb::handle>> options;
  nb::handle grid = Py_None;
  bool isWarmup = false;
  /// Set if the code is a GPU's, simulated or not.
  std::optional<Queue> queue;
};

struct Names {
  nb::handle grid = intern("grid");
  nb::handle warmup = intern("warmup");
  nb::handle run = intern("run");
  nb::handle dispatcher = intern("_dispatcher");
  nb::handle function = intern("function");
  nb::handle launchMetadata = intern("launch_metadata");
};

/// The state that all kernels share.
struct Settings {
  /// Part of every key, so that each target has its own variants.
  nb::object target = nb::none();
  /// By `Residence`: whether such arguments are known to get no GPU's code.
  std::array<bool, 3> avoidsGpu = {};
  bool hasLaunchHooks = false;
  /// Whether they all pass over kernels without `launch_metadata`.
  bool hooksNeedMetadata = false;
};

/// The variants of one JITFunction.
class Dispatcher {
public:
  Dispatcher(std::string name, std::vector<Parameter> parameters,
             nb::dict defaults, nb::dict variants, nb::list preRunHooks)
      : name(std::move(name)), parameters(std::move(parameters)),
        defaults(std::move(defaults)), variants(std::move(variants)),
        preRunHooks(std::move(preRunHooks)) {
    for (const Parameter &parameter : this->parameters) {
      std::string_view text = viewText(parameter.name);
      isOption.push_back(parameter.isConstexpr &&
                         (text == "num_warps" || text == "num_stages"));
    }
  }

  /// Returns the CompiledKernel.
  nb::object run(nb::handle function, const Call &call);

  /// The containers that it holds can break any cycle, so it has no `tp_clear`.
  static int traverse(PyObject *self, visitproc visit, void *arg);

private:
  BoundCall bind(const Call &call) const;
  size_t findParameter(nb::handle keyword) const;
  /// Also finds the queue.
  void pack(BoundCall &call, ArgumentPack &arguments) const;
  nb::object findKernel(nb::handle function, BoundCall &call,
                        const std::string &key);
  nb::dict nameArguments(const BoundCall &call) const;
  void runPreRunHooks(const Call &call) const;

  std::string name;
  std::vector<Parameter> parameters;
  /// For each parameter, whether its keyword also sets an option.
  std::vector<bool> isOption;
  nb::dict defaults;
  /// From a key to a `Variant`.
  nb::dict variants;
  nb::list preRunHooks;
  ConstantKeys constantKeys;
};
} // namespace

static const Names &getNames() {
  static Names names;
  return names;
}

static Settings &getSettings() {
  static auto *settings = new Settings;
  return *settings;
}

/// Null, or the `Trial` of the tuner that is timing a config on this thread.
static thread_local PyObject *trial = nullptr;

/// Lets that trial move what its kernel writes, away from the arguments.
static void isolate(nb::handle function, nb::handle loaded,
                    ArgumentPack &arguments) {
  nb::list slots, tensors;
  for (uint64_t bits : arguments.getSlots())
    slots.append(bits);
  for (const ArgumentPack::Pointer &pointer : arguments.getPointers())
    tensors.append(
        nb::make_tuple(pointer.slot, pointer.tensor, pointer.view.residence));
  for (nb::handle move : nb::handle(trial)(function, loaded, slots, tensors))
    arguments.move(nb::cast<size_t>(move[0]), nb::cast<uint64_t>(move[1]),
                   {nb::cast<uint64_t>(move[2]), nb::cast<uint64_t>(move[3])});
}

static bool isSameName(nb::handle lhs, nb::handle rhs) {
  if (lhs.is(rhs))
    return true;
  return !(PyUnicode_CHECK_INTERNED(lhs.ptr()) &&
           PyUnicode_CHECK_INTERNED(rhs.ptr())) &&
         PyUnicode_Compare(lhs.ptr(), rhs.ptr()) == 0;
}

size_t Dispatcher::findParameter(nb::handle keyword) const {
  // Keywords mostly name the last parameters.
  for (size_t index = parameters.size(); index-- > 0;)
    if (isSameName(keyword, parameters[index].name))
      return index;
  return parameters.size();
}

BoundCall Dispatcher::bind(const Call &call) const {
  if (call.numPositional > parameters.size())
    fail(PyExc_TypeError, name, "() takes ", parameters.size(),
         " arguments, but ", call.numPositional, " were given");
  BoundCall bound;
  bound.values.resize(parameters.size());
  std::copy_n(call.values, call.numPositional, bound.values.begin());
  bool hasGrid = false;
  bool hasWarmup = false;
  // Backwards: a launch's own keywords come last, after any that name the
  // kernel's parameters `grid` or `warmup`.
  for (size_t index = call.getNumKeywords(); index-- > 0;) {
    nb::handle keyword = call.getKeyword(index);
    nb::handle value = call.getKeywordValue(index);
    if (!hasGrid && isSameName(keyword, getNames().grid)) {
      bound.grid = value;
      hasGrid = true;
    } else if (!hasWarmup && isSameName(keyword, getNames().warmup)) {
      bound.isWarmup = static_cast<bool>(nb::bool_(value));
      hasWarmup = true;
    } else if (size_t at = findParameter(keyword); at == parameters.size()) {
      bound.options.emplace_back(keyword, value);
    } else if (bound.values[at]) {
      fail(PyExc_TypeError, name, "() got multiple values for argument '",
           viewText(keyword), "'");
    } else {
      bound.values[at] = value;
      if (isOption[at])
        bound.options.emplace_back(keyword, value);
    }
  }
  for (size_t at = call.numPositional; at < parameters.size(); ++at) {
    nb::handle &value = bound.values[at];
    if (!value)
      value = PyDict_GetItem(defaults.ptr(), parameters[at].name.ptr());
    if (!value)
      fail(PyExc_TypeError, name, "() is missing its argument '",
           viewText(parameters[at].name), "'");
  }
  return bound;
}

static std::optional<Queue> findQueue(Residence residence) {
  bool &avoidsGpu = getSettings().avoidsGpu[static_cast<size_t>(residence)];
  if (avoidsGpu)
    return std::nullopt;
  nb::object queue = getCallbacks().findQueue(residence);
  avoidsGpu = queue.is_none();
  return avoidsGpu ? std::nullopt : std::optional(readQueue(queue));
}

void Dispatcher::pack(BoundCall &call, ArgumentPack &arguments) const {
  for (size_t index = 0; index < parameters.size(); ++index)
    arguments.add(parameters[index], call.values[index]);
  for (auto [keyword, value] : call.options) {
    arguments.addConstant(keyword);
    arguments.addConstant(value);
  }
  arguments.addConstant(getSettings().target);
  call.queue = findQueue(arguments.getResidence());
  if (!call.queue)
    return;
  // Devices may differ in architecture.
  arguments.addConstant(nb::int_(call.queue->device));
  arguments.addHints();
}

static std::span<PyObject *const> viewItems(nb::handle tuple) {
  return {PySequence_Fast_ITEMS(tuple.ptr()),
          static_cast<size_t>(PyTuple_GET_SIZE(tuple.ptr()))};
}

/// Whether no kernel could tell the two apart. It may say no when in doubt.
static bool areInterchangeable(PyObject *lhs, PyObject *rhs) {
  if (lhs == rhs)
    return true;
  if (Py_TYPE(lhs) != Py_TYPE(rhs))
    return false;
  if (PyFloat_CheckExact(lhs))
    return std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(lhs)) ==
           std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(rhs));
  if (PyTuple_CheckExact(lhs))
    return std::ranges::equal(viewItems(lhs), viewItems(rhs),
                              areInterchangeable);
  return (PyLong_CheckExact(lhs) || PyUnicode_CheckExact(lhs) ||
          PyMethod_Check(lhs) || PyCFunction_Check(lhs)) &&
         PyObject_RichCompareBool(lhs, rhs, Py_EQ) == 1;
}

/// Whether each of `Observations.make_checks()` still holds.
static bool areUnchanged(nb::handle checks) {
  if (checks.is_none())
    return false;
  return std::ranges::all_of(viewItems(checks), [](PyObject *check) {
    std::span<PyObject *const> parts = viewItems(check);
    if (PyDict_CheckExact(parts[1]))
      return PyDict_GetItemWithError(parts[1], parts[2]) == parts[0];
    nb::object now = nb::steal(
        PyObject_Vectorcall(parts[1], &parts[2], parts.size() - 2, nullptr));
    if (now)
      return areInterchangeable(now.ptr(), parts[0]);
    if (!PyErr_ExceptionMatches(PyExc_Exception))
      throw nb::python_error();
    PyErr_Clear(); // Tracing again will raise it, with its place.
    return false;
  });
}

nb::object Dispatcher::findKernel(nb::handle function, BoundCall &call,
                                  const std::string &key) {
  nb::bytes keyBytes(key.data(), key.size());
  nb::object variant =
      nb::borrow(PyDict_GetItem(variants.ptr(), keyBytes.ptr()));
  if (variant && areUnchanged(PyTuple_GET_ITEM(variant.ptr(), 1)))
    return nb::borrow(PyTuple_GET_ITEM(variant.ptr(), 0));
  Specialization specialization;
  ArgumentPack described(name, constantKeys, &specialization);
  pack(call, described);
  nb::dict options;
  for (auto [keyword, value] : call.options)
    options[keyword] = value;
  variant = function.attr("_make_variant")(
      specialization.signature, specialization.constants, specialization.attrs,
      options, described.getResidence(), variant ? variant : nb::none());
  variants[keyBytes] = variant;
  return variant[0];
}

nb::dict Dispatcher::nameArguments(const BoundCall &call) const {
  nb::dict named;
  for (size_t index = 0; index < parameters.size(); ++index)
    named[parameters[index].name] = call.values[index];
  return named;
}

void Dispatcher::runPreRunHooks(const Call &call) const {
  nb::list positional;
  for (PyObject *value : std::span(call.values, call.numPositional))
    positional.append(nb::handle(value));
  nb::dict keywords;
  for (size_t index = 0; index < call.getNumKeywords(); ++index) {
    nb::handle keyword = call.getKeyword(index);
    if (!isSameName(keyword, getNames().grid) &&
        !isSameName(keyword, getNames().warmup))
      keywords[keyword] = call.getKeywordValue(index);
  }
  for (nb::handle hook : nb::tuple(preRunHooks))
    hook(*positional, **keywords);
}

nb::object Dispatcher::run(nb::handle function, const Call &call) {
  if (!preRunHooks.empty())
    runPreRunHooks(call);
  BoundCall bound = bind(call);
  ArgumentPack arguments(name, constantKeys);
  pack(bound, arguments);
  nb::object compiled = findKernel(function, bound, arguments.getKey());
  if (bound.isWarmup)
    return compiled;

  nb::object sizes = nb::borrow(bound.grid);
  if (PyCallable_Check(sizes.ptr()))
    sizes = sizes(nameArguments(bound));
  runtime::Grid grid = readGrid(name, sizes);

  nb::object loaded = nb::getattr(compiled, getNames().function);
  if (loaded.is_none())
    loaded = compiled.attr("_init_handles")();
  const auto &kernel = nb::cast<const LoadedKernel &>(loaded);
  Queue queue = bound.queue.value_or(Queue());
  if (trial) {
    kernel.checkReachable(arguments, queue);
    isolate(function, loaded, arguments);
  }
  if (!getSettings().hasLaunchHooks ||
      (getSettings().hooksNeedMetadata &&
       function.attr(getNames().launchMetadata).is_none())) {
    kernel.launch(grid, arguments, queue);
    return compiled;
  }
  compiled.attr("_launch_between_hooks")(
      sizes, reinterpret_cast<uintptr_t>(queue.stream),
      nameArguments(bound).values(),
      nb::cpp_function([&] { kernel.launch(grid, arguments, queue); }));
  return compiled;
}

int Dispatcher::traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self))
    return 0;
  const Dispatcher &dispatcher = *nb::inst_ptr<Dispatcher>(self);
  Py_VISIT(dispatcher.defaults.ptr());
  Py_VISIT(dispatcher.variants.ptr());
  Py_VISIT(dispatcher.preRunHooks.ptr());
  for (const auto &entry : dispatcher.constantKeys.entries)
    Py_VISIT(entry.second.value.ptr());
  return 0;
}

//===----------------------------------------------------------------------===//
// Methods. They use Python's own calling convention, since nanobind would pack
// their arguments into a tuple and a dictionary first.
//===----------------------------------------------------------------------===//

template <typename Body>
static PyObject *catchErrors(const Body &body) noexcept {
  try {
    return body().release().ptr();
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

/// `JITFunction.run(*args, grid, warmup, **kwargs)`.
static PyObject *runKernel(PyObject *self, PyObject *const *values,
                           Py_ssize_t numPositional, PyObject *keywords) {
  return catchErrors([&] {
    nb::object dispatcher = nb::getattr(self, getNames().dispatcher);
    return nb::cast<Dispatcher &>(dispatcher)
        .run(self, {values, static_cast<size_t>(numPositional), keywords});
  });
}

/// Calls `kernel.run(..., grid=grid, warmup=False)`, which a subclass may have
/// replaced. `closure` is `(kernel, grid)`.
static PyObject *launchOnGrid(PyObject *closure, PyObject *const *values,
                              Py_ssize_t numPositional, PyObject *keywords) {
  return catchErrors([&] {
    Call call = {values, static_cast<size_t>(numPositional), keywords};
    size_t numKeywords = call.getNumKeywords();
    nb::object names = checked(PyTuple_New(numKeywords + 2));
    auto setName = [&](size_t index, nb::handle name) {
      PyTuple_SET_ITEM(names.ptr(), index, name.inc_ref().ptr());
    };
    for (size_t index = 0; index < numKeywords; ++index)
      setName(index, call.getKeyword(index));
    setName(numKeywords, getNames().grid);
    setName(numKeywords + 1, getNames().warmup);

    std::vector<PyObject *> all;
    all.reserve(numPositional + numKeywords + 3);
    all.push_back(PyTuple_GET_ITEM(closure, 0));
    all.insert(all.end(), values, values + numPositional + numKeywords);
    all.push_back(PyTuple_GET_ITEM(closure, 1));
    all.push_back(Py_False);
    return checked(PyObject_VectorcallMethod(getNames().run.ptr(), all.data(),
                                             numPositional + 1, names.ptr()));
  });
}

template <typename Function>
static PyMethodDef defineFastCall(const char *name, Function *function) {
  // The flags tell Python the function's true type.
  auto *untyped = reinterpret_cast<void (*)()>(function);
  return {name, reinterpret_cast<PyCFunction>(untyped),
          METH_FASTCALL | METH_KEYWORDS, nullptr};
}

/// `KernelInterface.__getitem__(grid)`.
static PyObject *bindGrid(PyObject *self, PyObject *grid) {
  static PyMethodDef launch = defineFastCall("launch", launchOnGrid);
  return catchErrors([&] {
    nb::object closure = checked(PyTuple_Pack(2, self, grid));
    return checked(PyCFunction_New(&launch, closure.ptr()));
  });
}

void bindDispatcher(nb::module_ &module) {
  static PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(Dispatcher::traverse)},
      {0, nullptr}};
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(slots))
      .def(nb::init<std::string, std::vector<Parameter>, nb::dict, nb::dict,
                    nb::list>(),
           "name"_a, "parameters"_a, "defaults"_a, "variants"_a,
           "pre_run_hooks"_a);

  // As methods of `object`, they can be put into any Python class.
  static PyMethodDef run = defineFastCall("run", runKernel);
  static PyMethodDef getItem = {"__getitem__", bindGrid, METH_O, nullptr};
  module.attr("run_method") =
      checked(PyDescr_NewMethod(&PyBaseObject_Type, &run));
  module.attr("getitem_method") =
      checked(PyDescr_NewMethod(&PyBaseObject_Type, &getItem));

  module.def("set_active_target", [](nb::str name) {
    getSettings().target = std::move(name);
    getSettings().avoidsGpu = {};
  });
  module.def(
      "exchange_trial",
      [](nb::handle next) {
        PyObject *before = std::exchange(
            trial, next.is_none() ? nullptr : next.inc_ref().ptr());
        return before ? nb::steal(before) : nb::none();
      },
      "trial"_a.none());
  module.def(
      "are_interchangeable",
      [](nb::handle lhs, nb::handle rhs) {
        return areInterchangeable(lhs.ptr(), rhs.ptr());
      },
      "lhs"_a.none(), "rhs"_a.none());
  module.def("set_has_launch_hooks", [](bool value, bool needMetadata) {
    getSettings().hasLaunchHooks = value;
    getSettings().hooksNeedMetadata = needMetadata;
  });
}

} // namespace tilewright::python
