#pragma once

/// Every check: its name, its function in the file of that name, what it looks at, and in which kind of model.
/// Causes come before what may follow from them.
#define GRAPHMEDIC_CHECKS(CHECK)                                                                                       \
    CHECK("graph-version", checkGraphVersion, MainGraph, kTensorFlow)                                                  \
    CHECK("ir-version", checkIrVersion, EveryGraph, kOpenVino)                                                         \
    CHECK("ir-structure", checkIrStructure, EveryGraph, kOpenVino)                                                     \
    CHECK("ir-weights", checkIrWeights, EveryGraph, kOpenVino)                                                         \
    CHECK("ir-body", checkIrBody, EveryGraph, kOpenVino)                                                               \
    CHECK("ir-attributes", checkIrAttributes, EveryGraph, kOpenVino)                                                   \
    CHECK("ir-operands", checkIrOperands, EveryGraph, kOpenVino)                                                       \
    CHECK("input-shape", checkInputShape, MainGraph, kBoth)                                                            \
    CHECK("node-name", checkNodeName, EachMainNode, kTensorFlow)                                                       \
    CHECK("duplicate-name", checkDuplicateName, EachNode, kTensorFlow)                                                 \
    CHECK("missing-input", checkMissingInput, EachNode, kTensorFlow)                                                   \
    CHECK("input-order", checkInputOrder, EachNode, kTensorFlow)                                                       \
    CHECK("cycle", checkCycle, EveryGraph, kBoth)                                                                      \
    CHECK("unknown-op", checkUnknownOp, EachNode, kTensorFlow)                                                         \
    CHECK("removed-op", checkRemovedOp, EachNode, kTensorFlow)                                                         \
    CHECK("unknown-attribute", checkUnknownAttribute, EachNode, kTensorFlow)                                           \
    CHECK("missing-attribute", checkMissingAttribute, EachNode, kTensorFlow)                                           \
    CHECK("attribute-value", checkAttributeValue, EachNode, kTensorFlow)                                               \
    CHECK("input-count", checkInputCount, EachNode, kTensorFlow)                                                       \
    CHECK("input-dtype", checkInputDtype, EachNode, kTensorFlow)                                                       \
    CHECK("constant-data", checkConstantData, EachNode, kTensorFlow)                                                   \
    CHECK("function-call", checkFunctionCall, EachNode, kTensorFlow)                                                   \
    CHECK("shape-conflict", checkShapeConflict, EveryGraph, kBoth)                                                     \
    CHECK("ir-ports", checkIrPorts, EveryGraph, kOpenVino)                                                             \
    CHECK("myriad-limits", checkMyriadLimits, EveryGraph, kOpenVino)                                                   \
    CHECK("output-shapes", checkOutputShapes, EveryGraph, kTensorFlow)                                                 \
    CHECK("colocation", checkColocation, MainGraph, kTensorFlow)                                                       \
    CHECK("loop-frames", checkLoopFrames, EveryGraph, kTensorFlow)                                                     \
    CHECK("converter-op", checkConverterOp, MainGraph, kTensorFlow)                                                    \
    CHECK("converter-loop", checkConverterLoop, MainGraph, kTensorFlow)                                                \
    CHECK("converter-iterator", checkConverterIterator, MainGraph, kTensorFlow)                                        \
    CHECK("converter-branch", checkConverterBranch, MainGraph, kTensorFlow)                                            \
    CHECK("converter-slice", checkConverterSlice, MainGraph, kTensorFlow)                                              \
    CHECK("converter-layout", checkConverterLayout, MainGraph, kTensorFlow)                                            \
    CHECK("converter-image", checkConverterImage, MainGraph, kTensorFlow)                                              \
    CHECK("converter-fusion", checkConverterFusion, MainGraph, kTensorFlow)                                            \
    CHECK("signature", checkSignature, MainGraph, kTensorFlow)                                                         \
    CHECK("pinned-device", checkPinnedDevice, EveryGraph, kTensorFlow)                                                 \
    CHECK("softmax-rank", checkSoftmaxRank, EveryGraph, kTensorFlow)                                                   \
    CHECK("empty-split", checkEmptySplit, EveryGraph, kTensorFlow)                                                     \
    CHECK("grouped-convolution", checkGroupedConvolution, EveryGraph, kTensorFlow)                                     \
    CHECK("channels-first", checkChannelsFirst, EveryGraph, kTensorFlow)                                               \
    CHECK("table-initializer", checkTableInitializer, MainGraph, kTensorFlow)                                          \
    CHECK("checkpoint-keys", checkCheckpointKeys, MainGraph, kTensorFlow)                                              \
    CHECK("variable-without-value", checkVariableWithoutValue, MainGraph, kTensorFlow)                                 \
    CHECK("training-flag", checkTrainingFlag, MainGraph, kTensorFlow)                                                  \
    CHECK("training-mode", checkTrainingMode, EveryGraph, kTensorFlow)                                                 \
    CHECK("input-pipeline", checkInputPipeline, MainGraph, kTensorFlow)                                                \
    CHECK("python-callback", checkPythonCallback, EveryGraph, kTensorFlow)                                             \
    CHECK("non-finite-weights", checkNonFiniteWeights, EveryGraph, kBoth)
