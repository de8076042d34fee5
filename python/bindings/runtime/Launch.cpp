//===- Launch.cpp - Launching a loaded kernel from Python -----------------===//

#include "tilewright/python/bindings/runtime/Launch.h"

#include <nanobind/stl/string.h>

namespace tilewright::python {

using namespace nb::literals;

runtime::Grid readGrid(std::string_view kernelName, nb::handle grid) {
  auto refuse = [&](nb::handle type) {
    PyErr_Clear();
    fail(type, kernelName, ": the grid must be one to three integers in a ",
         "tuple, none above ", runtime::maxGridSize, ", but is ",
         nb::repr(grid).c_str());
  };
  nb::object sizes = nb::steal(PySequence_Tuple(grid.ptr()));
  if (!sizes)
    refuse(PyExc_TypeError);
  Py_ssize_t rank = PyTuple_GET_SIZE(sizes.ptr());
  if (rank < 1 || rank > 3)
    refuse(PyExc_ValueError);
  runtime::Grid result = {1, 1, 1};
  for (Py_ssize_t axis = 0; axis < rank; ++axis) {
    result[axis] = PyLong_AsLongLong(PyTuple_GET_ITEM(sizes.ptr(), axis));
    if (result[axis] == -1 && PyErr_Occurred())
      refuse(PyErr_ExceptionMatches(PyExc_OverflowError) ? PyExc_ValueError
                                                         : PyExc_TypeError);
  }
  return result;
}

LoadedKernel::LoadedKernel(const runtime::Artifact &artifact, bool prints)
    : kernel(unwrap(runtime::loadKernel(artifact))),
      checksAccesses(artifact.target.kind == "ref"), prints(prints) {}

void LoadedKernel::launch(const runtime::Grid &grid,
                          const ArgumentPack &arguments) const {
  arguments.checkReachable();
  std::vector<runtime::BufferExtent> extents;
  if (checksAccesses)
    extents = arguments.findExtents();
  // What Python has printed should come out before what the kernel prints.
  if (nb::handle out = prints ? PySys_GetObject("stdout") : nullptr;
      out && nb::hasattr(out, "flush"))
    out.attr("flush")();
  runtime::Status status;
  {
    nb::gil_scoped_release release;
    status = kernel->launch({grid, arguments.getSlots(), extents});
  }
  if (status.failed())
    fail(status);
}

static void launchWithValues(const LoadedKernel &kernel, nb::handle grid,
                             const nb::list &parameters,
                             const nb::list &values) {
  ConstantKeys constantKeys;
  ArgumentPack arguments(kernel.getName(), constantKeys);
  for (size_t index = 0; index < parameters.size(); ++index)
    arguments.add(nb::cast<const Parameter &>(parameters[index]),
                  values[index]);
  kernel.launch(readGrid(kernel.getName(), grid), arguments);
}

void bindLaunch(nb::module_ &module) {
  nb::class_<Parameter>(module, "Parameter")
      .def(nb::init<const nb::str &, bool, bool, bool, std::string>(), "name"_a,
           "is_constexpr"_a = false, "specializes"_a = false,
           "is_const"_a = false, "type"_a = "");
  nb::class_<LoadedKernel>(module, "LoadedKernel")
      .def(nb::init<const runtime::Artifact &, bool>(), "artifact"_a,
           "prints"_a)
      .def("launch", launchWithValues, "grid"_a.none(), "parameters"_a,
           "values"_a);
}

} // namespace tilewright::python
