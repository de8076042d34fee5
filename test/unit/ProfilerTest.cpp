//===- ProfilerTest.cpp - The recorder, without Python or a compiler ------===//

#include "tilewright/runtime/profiler/Profiler.h"
#include "tilewright/runtime/Driver.h"
#include "tilewright/runtime/File.h"
#include "tilewright/runtime/profiler/LineTable.h"
#include "tilewright/test/unit/Support.h"

#include <gmock/gmock.h>

using namespace tilewright::runtime;
using namespace tilewright::runtime::profiler;
using namespace tilewright::test;
using testing::HasSubstr;

namespace {
struct IdleKernel final : Kernel {
  IdleKernel() : Kernel({.name = "idle"}) {}
  Status run(const Launch &) const final { return {}; }
};
} // namespace

TEST(Profiler, RecordsAnyDriversLaunches) {
  TemporaryDirectory directory;
  ProfileId id =
      unwrap(start({.name = directory.path + "/run", .countsWork = true}));
  IdleKernel kernel;
  ASSERT_TRUE(enterScope("step").succeeded());
  for (bool isRecorded : {true, false, true})
    ASSERT_TRUE(kernel.launch({.isRecorded = isRecorded}).succeeded());
  EXPECT_TRUE(failsWith(exitScope("other"), "innermost scope is 'step'"));
  EXPECT_EQ(unwrap(getDepth(id)), 1u);
  ASSERT_TRUE(finalize(id).succeeded());
  std::string text = unwrap(readFile(directory.path + "/run.hatchet"));
  EXPECT_THAT(text, HasSubstr(R"("count":2,)"));
  EXPECT_THAT(text, HasSubstr(R"("not_counted":"this program has no compi)"));
  EXPECT_TRUE(failsWith(finalize(id), "not been initialized"));
}

TEST(Profiler, ReplacesBytesThatAreNotUtf8) {
  TemporaryDirectory directory;
  ProfileId id = unwrap(start({.name = directory.path + "/run"}));
  // A stray byte, an overlong form, a surrogate, and a character cut short.
  ASSERT_TRUE(enterScope("\xff|\xc0\x80|\xed\xa0\x80|é|\xe8\xa1").succeeded());
  EXPECT_THAT(
      unwrap(serialize(id)),
      HasSubstr(R"("\ufffd|\ufffd\ufffd|\ufffd\ufffd\ufffd|é|\ufffd\ufffd")"));
  EXPECT_TRUE(finalize(id).succeeded());
}

TEST(LineTable, FindsPlacesAfterARoundTrip) {
  LineTable written;
  written.places.push_back({{"a \"b\"\n.py", 3}, {"scope:in row", 0}});
  written.rows = {{-16, 1}, {32, 0}};
  LineTable table = unwrap(LineTable::deserialize(written.serialize()));
  EXPECT_EQ(table.places, written.places);
  for (auto [offset, place] : {std::pair(-17, 0u), {-16, 1}, {31, 1}, {32, 0}})
    EXPECT_EQ(table.findPlace(offset), place);
  EXPECT_TRUE(failsWith(LineTable::deserialize("row 0 1"), "malformed"));
}
