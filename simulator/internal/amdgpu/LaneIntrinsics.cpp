//===- LaneIntrinsics.cpp - AMD's moves between lanes ---------------------===//

#include "tilewright/simulator/internal/amdgpu/Call.h"

#include "tilewright/simulator/internal/engine/Exchange.h"

using namespace tilewright::simulator;
using namespace tilewright::simulator::amdgpu;
using Class = InstructionClass;

/// Exchanges each element of argument `index`, which becomes `Exchanged::a`.
/// `others` gives the remaining operands for an element.
template <typename PerLane>
static Values exchangeEach(const Call &call, unsigned index,
                           const std::function<Operands(size_t)> &others,
                           PerLane perLane) {
  Values results;
  for (Value value : call[index].values) {
    Operands operands = others(results.size());
    operands.a = value;
    emitExchange(
        call.out,
        {.operands = operands,
         .result = results.emplace_back(call.out.makeRegister(value.bits))},
        perLane);
    call.out.count(Class::Shuffle);
  }
  return results;
}

static uint64_t readActive(const Exchanged &in, unsigned source) {
  return in.lanes >> source & 1 ? in.a[source] : 0;
}

static Values readLane(const Call &call) {
  return exchangeEach(
      call, 0, [&](size_t) { return Operands{.b = call.get(1)}; },
      [](const Exchanged &in, unsigned) {
        return in.a[in.b[std::countr_zero(in.lanes)] % in.size];
      });
}

static Values readFirstLane(const Call &call) {
  return exchangeEach(
      call, 0, [](size_t) { return Operands(); },
      [](const Exchanged &in, unsigned) {
        return in.a[std::countr_zero(in.lanes)];
      });
}

static Values writeLane(const Call &call) {
  Emitter &out = call.out;
  return call.each(Class::Shuffle, [&](const Operands &in) {
    return out.select(out.compare(Equal, out.getSpecial(Special::Lane), in.b),
                      in.a, in.c);
  });
}

static Values permuteBackward(const Call &call) {
  return exchangeEach(
      call, 1, [&](size_t) { return Operands{.b = call.get(0)}; },
      [](const Exchanged &in, unsigned lane) {
        return readActive(in, in.b[lane] / 4 % in.size);
      });
}

static Values permuteForward(const Call &call) {
  return exchangeEach(
      call, 1, [&](size_t) { return Operands{.b = call.get(0)}; },
      [](const Exchanged &in, unsigned lane) {
        uint64_t received = 0;
        for (unsigned source : Lanes{in.lanes})
          received =
              in.b[source] / 4 % in.size == lane ? in.a[source] : received;
        return received;
      });
}

static unsigned permuteQuad(unsigned lane, unsigned pattern) {
  return (lane & ~3U) | (pattern >> lane % 4 * 2 & 3);
}

static Values swizzle(const Call &call) {
  uint64_t pattern = call.getConstant(1);
  if (pattern >= 0xe000)
    call.out.decline("the FFT patterns are not supported");
  return exchangeEach(
      call, 0, [&](size_t) { return Operands{.immediate = pattern}; },
      [](const Exchanged &in, unsigned lane) {
        unsigned how = in.immediate, low = how & 31, middle = how >> 5 & 31;
        if (how >> 14 == 2)
          return readActive(in, permuteQuad(lane, how));
        unsigned rotated = lane + (how >> 10 & 1 ? -middle : middle);
        unsigned source = how >> 15 ? (lane & low) | (rotated & ~low)
                                    : ((lane & low) | middle) ^ how >> 10;
        return readActive(in, (lane & 32) | (source & 31));
      });
}

/// The lane that a DPP control has `lane` read, or 64 or more for none.
static unsigned findDppSource(unsigned control, unsigned lane) {
  unsigned row = lane & ~15U, column = lane & 15, count = control & 15;
  switch (control >> 4) {
  case 0x10:
    return column + count < 16 ? lane + count : 64;
  case 0x11:
    return column >= count ? lane - count : 64;
  case 0x12:
    return row | ((column - count) & 15);
  case 0x13:
    return (count & 8 ? lane - 1 : lane + 1) & (count & 4 ? 63 : ~0U);
  case 0x14:
    return count == 0   ? lane ^ 15
           : count == 1 ? lane ^ 7
           : count == 2 ? row - 1
                        : (lane & 32) - 1;
  case 0x15:
    return row | count;
  case 0x16:
    return lane ^ count;
  default:
    return permuteQuad(lane, control);
  }
}

template <bool hasOld>
static Values moveByDpp(const Call &call) {
  uint64_t control = call.getConstant(hasOld + 1);
  if (control >= 0x170 || control == 0x100 ||
      (control > 0x143 && control < 0x150))
    call.out.decline("its control is unknown");
  if (control >> 4 == 0x13 || control == 0x142 || control == 0x143)
    call.require(0, 0xfff);
  else if (control >= 0x150)
    call.require(control >= 0x160 ? 0x1000 : 0x90a);
  uint64_t how = control | (call.getConstant(hasOld + 2) & 15) << 16 |
                 (call.getConstant(hasOld + 3) & 15) << 20 |
                 call.getConstant(hasOld + 4) << 24;
  return exchangeEach(
      call, hasOld,
      [&](size_t i) {
        return Operands{.b = call[0].values[i], .immediate = how};
      },
      [](const Exchanged &in, unsigned lane) -> uint64_t {
        bool isEnabled = in.immediate >> (16 + lane / 16) &
                         in.immediate >> (20 + lane / 4 % 4) & 1;
        unsigned source = findDppSource(in.immediate & 0xffff, lane);
        if (isEnabled && source < in.size && in.lanes >> source & 1)
          return in.a[source];
        return isEnabled && in.immediate >> 24 ? 0 : in.b[lane];
      });
}

template <bool crosses>
static Values permuteRows(const Call &call) {
  call.require(0x1000);
  Value selectors = call.out.concatenate(Values{call.get(2), call.get(3)});
  uint64_t how = call.getConstant(4) | call.getConstant(5) << 1;
  return exchangeEach(
      call, 1,
      [&](size_t i) { return Operands{{}, call[0].values[i], selectors, how}; },
      [](const Exchanged &in, unsigned lane) -> uint64_t {
        unsigned source = ((lane & ~15U) ^ (crosses ? 16 : 0)) |
                          (in.c[lane] >> lane % 16 * 4 & 15);
        if (in.immediate & 1 || in.lanes >> source & 1)
          return in.a[source];
        return in.immediate & 2 ? 0 : in.b[lane];
      });
}

/// Trades the odd runs of `width` lanes in one register for the even runs in
/// another.
template <unsigned width>
static Values swapRuns(const Call &call) {
  call.require(0x950, 0x950);
  Values results = call.makeResults();
  for (unsigned i = 0; i < 2; ++i)
    emitExchange(call.out,
                 {.operands = {call.get(1 - i), call.get(i), {}, i},
                  .result = results[i]},
                 [](const Exchanged &in, unsigned lane) {
                   return lane / width % 2 == in.immediate ? in.b[lane]
                                                           : in.a[lane ^ width];
                 });
  call.out.count(Class::Shuffle);
  return results;
}

static Values castBallot(const Call &call, Value vote) {
  Values results = call.makeResults();
  emitExchange(call.out, {.operands = {vote}, .result = results.front()},
               [](const Exchanged &in, unsigned) { return in.ayes; });
  call.out.count(Class::Shuffle);
  return results;
}

template <unsigned first>
static Values countLowerLanes(const Call &call) {
  Emitter &out = call.out;
  Value count = out.map(
      32, {call.get(0), call.get(1), out.getSpecial(Special::Lane)},
      [](uint32_t mask, uint32_t sum, uint32_t lane) {
        return sum + std::popcount(uint64_t(mask) << first & lowBits(lane));
      });
  return {out.record(count, Class::Integer)};
}

template <Combiner::Op op>
static Values reduceWave(const Call &call) {
  return exchangeEach(
      call, 0,
      [&](size_t) { return Operands{.immediate = call.resultType.bits / 8U}; },
      [](const Exchanged &in, unsigned) {
        uint64_t total = in.a[std::countr_zero(in.lanes)];
        for (unsigned lane : Lanes{in.lanes & (in.lanes - 1)})
          total =
              Combiner{op, uint8_t(in.immediate)}.combine(total, in.a[lane]);
        return total & lowBits(8 * in.immediate);
      });
}

/// Sixteen lanes read a matrix by rows, and each gets one column of it.
template <unsigned bits>
static Values readTransposed(const Call &call) {
  call.require(0x950, 0x950);
  Emitter &out = call.out;
  Value row = out.makeTemporary(64), column = out.makeTemporary(64);
  emitLoad(out, {call.getAddress(0), 8, 8}, {&row, 1});
  emitExchange(out, {.operands = {row}, .result = column},
               [](const Exchanged &in, unsigned lane) {
                 constexpr unsigned count = 64 / bits;
                 uint64_t result = 0;
                 for (unsigned i = 0; i < count; ++i) {
                   unsigned source =
                       (lane & ~15U) + (16 * i + lane % 16) / count;
                   result |=
                       (in.a[source] >> lane % count * bits & lowBits(bits))
                       << i * bits;
                 }
                 return result;
               });
  out.count(Class::Shared);
  return out.regroup({&column, 1}, call.resultType.bits);
}

void amdgpu::addLaneIntrinsics(Handlers &handlers) {
  using Op = Combiner::Op;
  handlers.insert({
      {"amdgcn.readlane", readLane},
      {"amdgcn.readfirstlane", readFirstLane},
      {"amdgcn.writelane", writeLane},
      {"amdgcn.ds.bpermute", permuteBackward},
      {"amdgcn.ds.permute", permuteForward},
      {"amdgcn.ds.swizzle", swizzle},
      {"amdgcn.update.dpp", moveByDpp<true>},
      {"amdgcn.mov.dpp", moveByDpp<false>},
      {"amdgcn.permlane16", permuteRows<false>},
      {"amdgcn.permlanex16", permuteRows<true>},
      {"amdgcn.permlane16.swap", swapRuns<16>},
      {"amdgcn.permlane32.swap", swapRuns<32>},
      {"amdgcn.mbcnt.lo", countLowerLanes<0>},
      {"amdgcn.mbcnt.hi", countLowerLanes<32>},
      {"amdgcn.wave.reduce.add", reduceWave<Op::Add>},
      {"amdgcn.wave.reduce.and", reduceWave<Op::And>},
      {"amdgcn.wave.reduce.or", reduceWave<Op::Or>},
      {"amdgcn.wave.reduce.xor", reduceWave<Op::Xor>},
      {"amdgcn.wave.reduce.min", reduceWave<Op::MinSigned>},
      {"amdgcn.wave.reduce.max", reduceWave<Op::MaxSigned>},
      {"amdgcn.wave.reduce.umin", reduceWave<Op::MinUnsigned>},
      {"amdgcn.wave.reduce.umax", reduceWave<Op::MaxUnsigned>},
      {"amdgcn.ds.read.tr4.b64", readTransposed<4>},
      {"amdgcn.ds.read.tr8.b64", readTransposed<8>},
      {"amdgcn.ds.read.tr16.b64", readTransposed<16>},
  });
  handlers["amdgcn.ballot"] = [](const Call &call) {
    return castBallot(call, call.get(0));
  };
  handlers["amdgcn.fcmp"] = [](const Call &call) {
    return castBallot(call, call.out.compareFloats(call.getConstant(2),
                                                   call.getFormat(),
                                                   call.get(0), call.get(1)));
  };
  handlers["amdgcn.icmp"] = [](const Call &call) {
    return castBallot(call, call.out.compareIntegers(call.getConstant(2),
                                                     call.get(0), call.get(1)));
  };
}
