#pragma once

/// Every check: its name, its function in the file of that name, what it looks at, in which kind of model, and its
/// properties, which check.h explains. Causes come before what may follow from them.
/// CHECK/PART is a part that a target turns on by that name. Its findings are those of CHECK, and have its properties.
#define GRAPHMEDIC_CHECKS(CHECK)                                                                                       \
    CHECK("wrong-file", checkWrongFile, MainGraph, kTensorFlow, HidesOthers)                                           \
    CHECK("graph-version", checkGraphVersion, MainGraph, kTensorFlow, Usual)                                           \
    CHECK("file-format", checkFileFormat, MainGraph, kTensorFlow, AboutFormat | OfCheckpoints)                         \
    CHECK("ir-version", checkIrVersion, EveryGraph, kOpenVino, OffersRewrites)                                         \
    CHECK("ir-structure", checkIrStructure, EveryGraph, kOpenVino, Usual)                                              \
    CHECK("ir-weights", checkIrWeights, EveryGraph, kOpenVino, Usual)                                                  \
    CHECK("ir-body", checkIrBody, EveryGraph, kOpenVino, Usual)                                                        \
    CHECK("ir-attributes", checkIrAttributes, EveryGraph, kOpenVino, Usual)                                            \
    CHECK("ir-operands", checkIrOperands, EveryGraph, kOpenVino, Usual)                                                \
    CHECK("input-shape", checkInputShape, MainGraph, kBoth, ErrorIsDownstream)                                         \
    CHECK("input-shape/open-sizes", checkOpenSizes, MainGraph, kBoth, Optional)                                        \
    CHECK("node-name", checkNodeName, EachMainNode, kTensorFlow, BeforeWrites)                                         \
    CHECK("duplicate-name", checkDuplicateName, EachNode, kTensorFlow, Damage | BeforeWrites)                          \
    CHECK("missing-input", checkMissingInput, EachNode, kTensorFlow, Damage | BeforeWrites)                            \
    CHECK("input-order", checkInputOrder, EachNode, kTensorFlow, BeforeWrites)                                         \
    CHECK("cycle", checkCycle, EveryGraph, kBoth, Damage)                                                              \
    CHECK("unknown-op", checkUnknownOp, EachNode, kTensorFlow, OffersRewrites | AboutVersion | ErrorNamesOp)           \
    CHECK("unsupported-op", checkUnsupportedOp, EveryGraph, kBoth, OffersRewrites)                                     \
    CHECK("removed-op", checkRemovedOp, EachNode, kTensorFlow, Usual)                                                  \
    CHECK("unknown-attribute", checkUnknownAttribute, EachNode, kTensorFlow, AboutVersion | ErrorNamesAttribute)       \
    CHECK("missing-attribute", checkMissingAttribute, EachNode, kTensorFlow, Damage | BeforeWrites)                    \
    CHECK("missing-attribute/absent-default", checkAbsentDefaults, EachNode, kTensorFlow, Optional)                    \
    CHECK("attribute-value", checkAttributeValue, EachNode, kTensorFlow, Usual)                                        \
    CHECK("input-count", checkInputCount, EachNode, kTensorFlow, Damage)                                               \
    CHECK("input-dtype", checkInputDtype, EachNode, kTensorFlow, Damage | BeforeWrites)                                \
    CHECK("constant-data", checkConstantData, EachNode, kTensorFlow, Usual)                                            \
    CHECK("function-call", checkFunctionCall, EachNode, kTensorFlow, Damage)                                           \
    CHECK("function-call/kernel-crash", checkCrashingKernel, EachNode, kTensorFlow, Optional)                          \
    CHECK("shape-conflict", checkShapeConflict, EveryGraph, kBoth, ErrorIsDownstream)                                  \
    CHECK("ir-ports", checkIrPorts, EveryGraph, kOpenVino, Usual)                                                      \
    CHECK("myriad-limits", checkMyriadLimits, EveryGraph, kOpenVino, Optional | OffersRewrites)                        \
    CHECK("myriad-limits/published", checkPublishedMyriadLimits, EveryGraph, kOpenVino, Optional)                      \
    CHECK("myriad-limits/measured", checkMeasuredMyriadLimits, EveryGraph, kOpenVino, Optional)                        \
    CHECK("output-shapes", checkOutputShapes, EveryGraph, kTensorFlow, BeforeWrites)                                   \
    CHECK("colocation", checkColocation, MainGraph, kTensorFlow, BeforeWrites)                                         \
    CHECK("loop-frames", checkLoopFrames, EveryGraph, kTensorFlow, Damage)                                             \
    CHECK("no-output", checkNoOutput, MainGraph, kTensorFlow, Optional)                                                \
    CHECK("converter-output", checkConverterOutput, MainGraph, kTensorFlow, Optional)                                  \
    CHECK("converter-op", checkConverterOp, MainGraph, kTensorFlow, Optional | OffersRewrites | StopsInference)        \
    CHECK("converter-loop", checkConverterLoop, MainGraph, kTensorFlow, Optional)                                      \
    CHECK("converter-iterator", checkConverterIterator, MainGraph, kTensorFlow, Optional)                              \
    CHECK("converter-branch", checkConverterBranch, MainGraph, kTensorFlow, Optional)                                  \
    CHECK("converter-slice", checkConverterSlice, MainGraph, kTensorFlow, Optional)                                    \
    CHECK("converter-layout", checkConverterLayout, MainGraph, kTensorFlow, Optional)                                  \
    CHECK("converter-image", checkConverterImage, MainGraph, kTensorFlow, Optional)                                    \
    CHECK("converter-fusion", checkConverterFusion, MainGraph, kTensorFlow, Optional)                                  \
    CHECK("signature", checkSignature, MainGraph, kTensorFlow, Damage)                                                 \
    CHECK("missing-file", checkMissingFile, MainGraph, kTensorFlow, Usual)                                             \
    CHECK("servable", checkServable, MainGraph, kTensorFlow, ErrorNamesTags)                                           \
    CHECK("fused-rnn", checkFusedRnn, EveryGraph, kTensorFlow, ErrorNamesOp)                                           \
    CHECK("pinned-device", checkPinnedDevice, EveryGraph, kTensorFlow, Usual)                                          \
    CHECK("softmax-rank", checkSoftmaxRank, EveryGraph, kTensorFlow, Optional)                                         \
    CHECK("nested-case", checkNestedCase, MainGraph, kTensorFlow, Optional)                                            \
    CHECK("empty-split", checkEmptySplit, EveryGraph, kTensorFlow, Optional)                                           \
    CHECK("grouped-convolution", checkGroupedConvolution, EveryGraph, kTensorFlow, Usual)                              \
    CHECK("channels-first", checkChannelsFirst, EveryGraph, kTensorFlow, Usual)                                        \
    CHECK("table-initializer/table-import", checkTableImport, MainGraph, kTensorFlow, Optional)                        \
    CHECK("table-initializer", checkTableInitializer, MainGraph, kTensorFlow, Usual)                                   \
    CHECK("checkpoint-keys", checkCheckpointKeys, MainGraph, kTensorFlow, OfCheckpoints | BeforeWrites)                \
    CHECK("variable-without-value", checkVariableWithoutValue, MainGraph, kTensorFlow, BeforeWrites)                   \
    CHECK("unrestored-variable/named", checkUnrestoredNamesake, MainGraph, kTensorFlow, Usual)                         \
    CHECK("unrestored-variable", checkUnrestoredVariable, MainGraph, kTensorFlow, Usual)                               \
    CHECK("init-op-variable", checkInitOpVariable, MainGraph, kTensorFlow, Optional)                                   \
    CHECK("init-op-reference", checkInitOpReference, MainGraph, kTensorFlow, Optional)                                 \
    CHECK("training-flag", checkTrainingFlag, MainGraph, kTensorFlow, BeforeWrites)                                    \
    CHECK("training-mode", checkTrainingMode, EveryGraph, kTensorFlow, BeforeWrites)                                   \
    CHECK("input-pipeline", checkInputPipeline, MainGraph, kTensorFlow, Usual)                                         \
    CHECK("python-callback", checkPythonCallback, EveryGraph, kTensorFlow, Usual)                                      \
    CHECK("non-finite-weights", checkNonFiniteWeights, EveryGraph, kBoth, ReadsWeights)
