//===- DiskCacheTest.cpp - The cache, on disks that misbehave -------------===//

#include "tilewright/runtime/DiskCache.h"
#include "tilewright/runtime/Driver.h"
#include "tilewright/runtime/File.h"
#include "tilewright/test/unit/Support.h"

#include <csignal>
#include <fstream>
#include <random>
#include <sys/resource.h>

using namespace tilewright::runtime;
using namespace tilewright::test;
namespace fs = std::filesystem;

namespace {
struct DiskCacheTest : testing::Test {
  std::vector<fs::path> listFiles() const {
    return {fs::directory_iterator(cache.getDirectory()),
            fs::directory_iterator()};
  }
  void age(std::chrono::hours by) const {
    for (const fs::path &file : listFiles())
      fs::last_write_time(file, fs::last_write_time(file) - by);
  }

  TemporaryDirectory root;
  DiskCache cache{root.path + "/not/yet/made"};
};
} // namespace

/// With `handler` as SIG_IGN a longer write fails, as on a full disk. By
/// default it kills the process, part of the way through.
static void limitFileSize(rlim_t bytes, sighandler_t handler) {
  rlimit size{bytes, bytes}, noCore{0, 0};
  setrlimit(RLIMIT_FSIZE, &size);
  setrlimit(RLIMIT_CORE, &noCore);
  std::signal(SIGXFSZ, handler);
}

TEST_F(DiskCacheTest, StoresOneFileForEachKey) {
  EXPECT_EQ(cache.load("../a"), std::nullopt);
  EXPECT_TRUE(cache.store("../a", "old") && cache.store("../a", "new") &&
              cache.store("", ""));
  EXPECT_EQ(cache.load("../a"), "new");
  EXPECT_EQ(cache.load(""), "");
  EXPECT_EQ(listFiles().size(), 2U);
}

TEST_F(DiskCacheTest, AKeyHasOneClaimAtATime) {
  std::optional<DiskCache::Claim> first = cache.tryClaim("a");
  ASSERT_TRUE(first);
  EXPECT_FALSE(cache.tryClaim("a"));
  EXPECT_TRUE(cache.tryClaim("b"));
  first.reset();
  EXPECT_TRUE(cache.tryClaim("a"));

  DiskCache unwritable("/proc/no-such-folder");
  std::optional<DiskCache::Claim> idle = unwritable.tryClaim("a");
  EXPECT_TRUE(idle && unwritable.tryClaim("a"));
}

TEST_F(DiskCacheTest, ADamagedEntryIsAMiss) {
  cache.store("key", "value");
  std::string path = listFiles().at(0), good = unwrap(readFile(path));
  for (size_t index = 0; index < good.size(); ++index) {
    std::string flipped = good;
    flipped[index] ^= 4;
    for (const std::string &bad : {flipped, good.substr(0, index)}) {
      std::ofstream(path) << bad;
      ASSERT_EQ(cache.load("key"), std::nullopt) << index;
    }
  }
  cache.store("key", "value");
  EXPECT_EQ(cache.load("key"), "value");
}

TEST_F(DiskCacheTest, AnotherKeysEntryIsAMiss) {
  cache.store("a", "1");
  cache.store("b", "2");
  std::vector<fs::path> files = listFiles();
  std::string first = unwrap(readFile(files[0]));
  fs::rename(files[1], files[0]);
  std::ofstream(files[1]) << first;
  EXPECT_EQ(cache.load("a"), std::nullopt);
  EXPECT_EQ(cache.load("b"), std::nullopt);
}

TEST_F(DiskCacheTest, AnUnwritableDirectoryIsAMiss) {
  std::ofstream(root.path + "/not") << "a directory";
  EXPECT_FALSE(cache.store("key", "value"));
  EXPECT_EQ(cache.load("key"), std::nullopt);
}

TEST_F(DiskCacheTest, AFullDiskKeepsTheOldEntry) {
  cache.store("key", "old");
  EXPECT_EQ(0, waitForChild(startChild([&] {
              limitFileSize(1000, SIG_IGN);
              EXPECT_FALSE(cache.store("key", std::string(5000, 'x')));
            })));
  EXPECT_EQ(cache.load("key"), "old");
  EXPECT_EQ(listFiles().size(), 1U);
}

TEST_F(DiskCacheTest, EvictsTheLeastRecentlyUsedAndOnlyItsOwn) {
  DiskCache small(cache.getDirectory(), 3500);
  std::string value(1000, 'x');
  for (const char *key : {"a", "b", "c"}) {
    small.store(key, value);
    age(std::chrono::hours(1));
  }
  std::string mine = cache.getDirectory() + "/diary.entry",
              abandoned = cache.getDirectory() + "/.1-1.partial";
  std::ofstream(mine) << value;
  std::ofstream(abandoned) << value;
  age(std::chrono::hours(1));
  EXPECT_TRUE(small.load("a"));
  small.store("d", value);
  EXPECT_FALSE(small.load("b"));
  EXPECT_TRUE(small.load("a") && small.load("c") && small.load("d"));
  EXPECT_TRUE(fs::exists(mine));
  EXPECT_FALSE(fs::exists(abandoned));
  EXPECT_FALSE(small.store("too large", std::string(4000, 'x')));
}

TEST_F(DiskCacheTest, EightProcessesShareItWhileWritersAreKilled) {
  const std::string code = unwrap(readFile(TILEWRIGHT_TEST_KERNELS));
  // Too small for all the keys, so that entries keep being evicted and
  // rewritten.
  DiskCache shared(cache.getDirectory(), 6 * code.size());
  auto build = [&](const std::string &key) {
    return Artifact{.name = "addIndex",
                    .parameters = {{"data"}, {"number"}},
                    .code = code,
                    .metadata = {{"number", key}}}
        .serialize();
  };
  auto use = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 100; ++round) {
      int64_t number = random() % 10;
      std::string key = std::to_string(number);
      std::optional<std::string> bytes = shared.load(key);
      if (!bytes)
        ASSERT_TRUE(shared.store(key, bytes.emplace(build(key))));
      auto kernel = unwrap(loadKernel(unwrap(Artifact::deserialize(*bytes))));
      int64_t data[2] = {};
      uint64_t arguments[] = {
          reinterpret_cast<uintptr_t>(data),
          std::stoul(kernel->getArtifact().metadata.at("number"))};
      ASSERT_TRUE(kernel->launch({{2, 1, 1}, arguments}).succeeded());
      ASSERT_EQ(data[1], number + 1);
    }
  };

  std::vector<pid_t> users(8);
  for (unsigned seed = 0; seed < users.size(); ++seed)
    users[seed] = startChild([&] { use(seed); });
  for (size_t victim = 0; victim < 20; ++victim) {
    int status = waitForChild(startChild([&] {
      limitFileSize(code.size() * victim / 20, SIG_DFL);
      std::string key = std::to_string(victim % 10);
      shared.store(key, build(key));
    }));
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
  }
  for (pid_t user : users)
    EXPECT_EQ(waitForChild(user), 0);
}

TEST(Fingerprint, FollowsTheBinarysContentsAndNotItsPath) {
  TemporaryDirectory root;
  std::string copy = root.path + "/copy";
  fs::copy(TILEWRIGHT_TEST_KERNELS, copy);
  EXPECT_EQ(getCompilerFingerprint(copy),
            getCompilerFingerprint(TILEWRIGHT_TEST_KERNELS));
  EXPECT_NE(getCompilerFingerprint(copy),
            getCompilerFingerprint("/proc/self/exe"));

  std::ofstream(copy) << "no build ID";
  std::string before = getCompilerFingerprint(copy);
  std::ofstream(copy) << "no build id";
  EXPECT_NE(getCompilerFingerprint(copy), before);
}
