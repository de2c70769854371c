#pragma once

#include <cstdint>

// The numbers of proto/clwitness/v1/trace.proto. The tests compare each with the schema.
namespace clwitness::layer::field {

// clang-format off
struct Trace { enum { kHeader = 1, kChunks = 2, kFree = 15 }; };
struct Header {
  enum {
    kMagic = 1, kMajorVersion = 2, kMinorVersion = 3, kEnding = 4, kErrorNumber = 5,
    kUnrecordedCommands = 6, kFileSize = 7, kRingSize = 8, kOverwrittenCommands = 9,
    kOverwrittenUntil = 10
  };
};
struct Chunk {
  enum {
    kSeal = 1, kOpenCall = 2, kWriter = 3, kSequence = 4, kStartTime = 5, kFirstEvent = 6,
    kThread = 7, kRecords = 8, kFree = 15
  };
};
struct Record {
  enum {
    kTimeDelta = 1, kEnqueue = 2, kCompletion = 3, kCall = 4, kProfilingQuery = 5, kShape = 6,
    kKernel = 7, kQueue = 8, kDevice = 9, kThread = 10, kProcess = 11, kClockSnapshot = 12,
    kTimerSample = 13, kSkipped = 15, kIsolation = 16, kRegions = 17, kCallSite = 18, kGap = 19,
    kIntervention = 32,
    kCluster = 21, kKernelFacts = 25, kHeldEvents = 26
  };
};
struct Clock {
  enum { kId = 1, kName = 2, kKind = 3, kTick = 6 };
};
struct Process {
  enum {
    kSource = 1, kPid = 2, kParentPid = 3, kProgram = 4, kHost = 5, kRank = 6, kSample = 7,
    kClwitnessVersion = 8, kSystem = 9, kLoader = 10, kFunctions = 11, kClocks = 12,
    kHostClock = 13, kOtherLayers = 14, kBudget = 15, kSerialized = 16, kRepaired = 17
  };
};
struct Function { enum { kNumber = 1, kName = 2 }; };
struct Thread { enum { kId = 1, kName = 2 }; };
struct Device {
  enum {
    kId = 1, kName = 2, kVendor = 3, kVersion = 4, kDriverVersion = 5, kPlatformName = 6,
    kPlatformVersion = 7, kType = 8, kTimerResolution = 9, kApi = 10, kBackend = 11
  };
};
struct Queue { enum { kId = 1, kDevice = 2, kProperties = 3, kProfiling = 4, kRefusal = 5 }; };
struct Kernel { enum { kSlot = 1, kName = 2, kProgram = 3, kBuild = 4 }; };
struct KernelFacts {
  enum {
    kDevice = 1, kName = 2, kProgram = 3, kMaxGroupSize = 4, kPreferredMultiple = 5,
    kLocalMemory = 6, kPrivateMemory = 7, kComputeUnits = 8, kGlobalSize = 9,
    kSuggestedLocalSize = 10
  };
};
struct HeldEvents { enum { kCount = 1 }; };
struct Memory {
  enum { kId = 1, kSize = 2, kFlags = 3, kImageType = 4, kImageSize = 5, kImagePixelBytes = 6 };
};
struct Shape {
  enum {
    kSlot = 1, kFunction = 2, kCommandType = 3, kQueue = 4, kEvent = 5, kBlocking = 6, kKernel = 7,
    kGlobalSize = 8, kLocalSize = 9, kBytes = 10, kMemory = 11, kRegion = 12, kFlags = 13,
    kHostClockCounters = 14, kOuterQueue = 15
  };
};
struct Enqueue { enum { kShape = 1, kDuration = 2, kResult = 3, kWaitList = 4, kOdds = 5 }; };
struct Completion {
  enum {
    kEvent = 1, kCounters = 2, kResults = 3, kUnwritten = 4, kStatus = 5, kAbandoned = 6,
    kAbsent = 7
  };
};
struct Gap { enum { kEnded = 1 }; };
struct Skipped { enum { kShape = 1, kCount = 2, kThread = 3 }; };
struct Cluster { enum { kDuration = 1, kCost = 2, kWaited = 3, kDrainedQueue = 4 }; };
struct Isolation { enum { kEvent = 1, kDuration = 2, kLaunchCost = 3, kLaunchCostError = 4 }; };
struct Intervention { enum { kKind = 1 }; };
struct Regions { enum { kNames = 1 }; };
struct CallSite {
  enum { kSlot = 1, kFunction = 2, kFile = 3, kLine = 4, kModule = 5, kAddress = 6 };
};
struct Call {
  enum {
    kKind = 1, kFunction = 2, kDuration = 3, kResult = 4, kQueue = 5, kEvents = 6, kStatus = 7,
    kRepeats = 8, kBytes = 9, kProgram = 10, kName = 11
  };
};
struct ProfilingQuery {
  enum { kEvent = 1, kCounter = 2, kDuration = 3, kResult = 4, kValue = 5, kDelivered = 6 };
};
struct ClockSnapshot {
  enum { kDuration = 1, kMonotonic = 2, kBoottime = 3, kRealtime = 4 };
};
struct TimerSample { enum { kDevice = 1, kDuration = 2, kDeviceTime = 3, kDriverHostTime = 4 }; };
// clang-format on

}  // namespace clwitness::layer::field

// The schema's enumerations.
namespace clwitness::layer {

enum class Ending : std::uint8_t { kNone, kClosed, kSizeLimit, kWriteFailed };
enum class Source : std::uint8_t {
  kUnknown,
  kLayer,
  kShim,
  kReplacement = 4,
  kInterposer,
  kSubscriber,
};
enum class Api : std::uint8_t { kOpenCl, kSycl };
enum class Profiling : std::uint8_t { kOff, kAsked, kForced, kRefused };
enum class EventOrigin : std::uint8_t { kNone, kProgram, kAdded, kRefused };
enum class CallKind : std::uint8_t {
  kOther,
  kFlush,
  kFinish,
  kWait,
  kPoll,
  kCreateUserEvent,
  kSetUserEvent,
  kBuild,
  kAllocate,
  kSetup,
};

}  // namespace clwitness::layer
