#pragma once

// Field numbers of TensorFlow's messages. schema.proto has the same facts with the names that text files use.

namespace gm::fields {

// clang-format off
struct Entry { static constexpr int kKey = 1, kValue = 2; };
struct GraphDef { static constexpr int kNode = 1, kLibrary = 2, kVersions = 4; };
struct Versions { static constexpr int kProducer = 1, kMinConsumer = 2, kBadConsumers = 3; };
struct Library { static constexpr int kFunction = 1, kGradient = 2, kRegisteredGradient = 3; };
struct Gradient { static constexpr int kFunction = 1, kGradient = 2, kRegisteredFunction = 1; };
struct NodeDef { static constexpr int kName = 1, kOp = 2, kInput = 3, kDevice = 4, kAttr = 5, kFullType = 7; };
struct FunctionDef { static constexpr int kSignature = 1, kNode = 3, kRet = 4, kAttr = 5, kControlRet = 6, kArgAttr = 7,
                                          kResourceArgId = 8; };
struct ArgAttrs { static constexpr int kAttr = 1; };
struct AttrValue { static constexpr int kList = 1, kString = 2, kInt = 3, kFloat = 4, kBool = 5, kType = 6, kShape = 7,
                                        kTensor = 8, kPlaceholder = 9, kFunction = 10, kFunctionInList = 9; };
struct FunctionRef { static constexpr int kName = 1, kAttr = 2; };
struct Shape { static constexpr int kDim = 2, kUnknownRank = 3, kDimSize = 1; };
struct Tensor { static constexpr int kDType = 1, kShape = 2, kContent = 4, kFloats = 5, kDoubles = 6, kInts = 7,
                                     kStrings = 8, kComplex64s = 9, kInt64s = 10, kBools = 11, kComplex128s = 12,
                                     kHalves = 13, kResources = 14, kVariants = 15, kUInt32s = 16, kUInt64s = 17,
                                     kFloat8s = 18; };
struct OpList { static constexpr int kOp = 1; };
struct OpDef { static constexpr int kName = 1, kInput = 2, kOutput = 3, kAttr = 4, kDeprecation = 8, kIsStateful = 17,
                                    kControlOutput = 20, kDeprecationVersion = 1; };
struct ArgDef { static constexpr int kName = 1, kType = 3, kTypeAttr = 4, kNumberAttr = 5, kTypeListAttr = 6,
                                     kIsRef = 16; };
struct AttrDef { static constexpr int kName = 1, kKind = 2, kDefault = 3, kHasMinimum = 5, kMinimum = 6,
                                      kAllowed = 7; };
struct SavedModel { static constexpr int kSchemaVersion = 1, kMetaGraph = 2; };
struct MetaGraph { static constexpr int kInfo = 1, kGraph = 2, kSaver = 3, kCollection = 4, kSignature = 5, kAsset = 6,
                                        kObjectGraph = 7; };
struct Saver { static constexpr int kFilename = 1, kSave = 2, kRestore = 3, kMostKept = 4, kVersion = 7; };
struct Collection { static constexpr int kNodes = 1, kBytes = 2, kAnyList = 5, kItem = 1, kAnyValue = 2; };
struct Variable { static constexpr int kName = 1, kInitializer = 2, kSnapshot = 3, kIsResource = 5, kInitialValue = 6,
                                       kIsTrainable = 7; };
struct Asset { static constexpr int kTensor = 1, kFileName = 2; };
struct MetaInfo { static constexpr int kOps = 2, kTags = 4, kWriterVersion = 5; };
struct Signature { static constexpr int kInputs = 1, kOutputs = 2, kMethod = 3, kDefaults = 4; };
struct TensorInfo { static constexpr int kName = 1, kDType = 2, kShape = 3; };
struct Event { static constexpr int kGraph = 4, kMetaGraph = 9; };
// clang-format on

} // namespace gm::fields
