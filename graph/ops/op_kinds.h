#pragma once

// What the tables of ops can be asked. Their rows are in tensorflow/ and ir/.

#include "base/text.h"
#include "model/node.h"

#include <array>

namespace gm {

/// The kind of work that a layer does, which gives it its colour.
enum class Family : std::uint8_t {
    Endpoint,
    Convolution,
    Dense,
    Recurrent,
    Pooling,
    Normalization,
    Activation,
    Arithmetic,
    Reshaping,
    Control,
    Other,
};

using KindBits = __uint128_t;

constexpr KindBits kindBit(int position)
{
    return KindBits{1} << position;
}

/// A fact about an op. Kinds are joined with |, and a question is whether an op is any of them.
enum class OpKind : KindBits {
    None = 0,

    // Control flow.
    Enter = kindBit(0),
    Exit = kindBit(1),
    Switch = kindBit(2),
    /// The Switch with many outputs that TensorFlow makes of a Case.
    SwitchN = kindBit(3),
    Merge = kindBit(4),
    NextIteration = kindBit(5),
    Identity = kindBit(6),
    PartitionedCall = kindBit(7),
    While = kindBit(8),
    If = kindBit(9),
    Case = kindBit(10),

    // Where values come from and go.
    Constant = kindBit(11),
    Placeholder = kindBit(12),
    /// Takes the next batch from a queue or a dataset.
    PipelineRead = kindBit(13),
    /// Where a function or an IR ends.
    Result = kindBit(14),
    /// Makes or writes a record for TensorBoard.
    Summary = kindBit(15),
    /// Calls Python.
    HostCallback = kindBit(16),
    UniformNoise = kindBit(17),

    // State.
    Variable = kindBit(18),
    /// Changes the variable that is its first input.
    VariableWrite = kindBit(19),
    /// A write that replaces the whole value.
    Overwrite = kindBit(20),
    /// A write that adds or subtracts.
    Increment = kindBit(21),
    OptimizerStep = kindBit(22),
    /// Reads state, and changes none.
    StateRead = kindBit(23),
    InitializationTest = kindBit(24),
    Save = kindBit(25),
    Restore = kindBit(26),
    Table = kindBit(27),
    /// Empty until its initializer has run, and no checkpoint holds its contents.
    StaticTable = kindBit(28),
    TableRead = kindBit(29),
    /// Gives the table that is its first input all of its contents.
    TableFill = kindBit(30),
    TensorList = kindBit(31),
    TensorArray = kindBit(32),

    // Ops that read only the shape of an input.
    ShapeOf = kindBit(33),
    /// Gives the number of elements or of axes.
    SizeOf = kindBit(34),
    /// Makes something else of a shape, as ZerosLike does.
    FromShape = kindBit(35),

    // Arithmetic.
    Elementwise = kindBit(36),
    Commutative = kindBit(37),
    Add = kindBit(38),
    BiasAdd = kindBit(39),
    Subtract = kindBit(40),
    Multiply = kindBit(41),
    Divide = kindBit(42),
    /// Rounds the quotient.
    IntegerDivide = kindBit(43),
    Remainder = kindBit(44),
    Power = kindBit(45),
    /// Sqrt and Rsqrt.
    Root = kindBit(46),
    /// Gives whole numbers.
    Rounding = kindBit(47),
    /// On booleans or on bits.
    Logical = kindBit(48),
    Comparison = kindBit(49),
    Clamp = kindBit(50),
    Cast = kindBit(51),
    Select = kindBit(52),
    /// Over the axes that its second input lists.
    Reduction = kindBit(53),
    /// Its result grows with the number of terms.
    Summation = kindBit(54),
    /// A reduction whose result is one of its terms.
    Extremum = kindBit(55),
    ArgExtreme = kindBit(56),
    TopK = kindBit(57),
    /// The size of its result depends on the values, and not on shapes alone.
    ValueShaped = kindBit(58),

    // Ops that only move elements.
    /// Gives its input unchanged, but is no Identity to the runtime.
    PassThrough = kindBit(59),
    /// Keeps the elements and their order.
    Reshape = kindBit(60),
    Transpose = kindBit(61),
    Repeat = kindBit(62),
    Reverse = kindBit(63),
    Concat = kindBit(64),
    Stack = kindBit(65),
    Split = kindBit(66),
    Unstack = kindBit(67),
    Slice = kindBit(68),
    Gather = kindBit(69),
    GatherNd = kindBit(70),
    Pad = kindBit(71),

    // Layers.
    Resize = kindBit(72),
    /// The fused one.
    BatchNorm = kindBit(73),
    Softmax = kindBit(74),
    MatrixProduct = kindBit(75),
    Convolution = kindBit(76),
    TransposedConvolution = kindBit(77),
    Pool = kindBit(78),
    Suppression = kindBit(79),
    /// Says how a tensor is quantized, which a converter reads.
    Quantization = kindBit(80),

    // Others.
    /// Stops the run if a condition fails.
    Assertion = kindBit(81),
    /// Names or joins the files of a checkpoint.
    SaverPart = kindBit(82),
    /// The op that TensorFlow had before the fused one.
    OldBatchNorm = kindBit(83),

    // For the evaluator.
    /// Its rule computes its values.
    Foldable = kindBit(84),
    /// On floats, kernels differ in its last bits.
    Inexact = kindBit(85),

    /// Its outputs anchor branches.
    Branch = Switch | SwitchN,
    /// Hands its first input on unchanged; a Merge hands on any of its inputs.
    Forwarder = Identity | Enter | Switch | Merge | NextIteration | Exit,
    /// Brings the model's data in.
    Fed = Placeholder | PipelineRead,
    Measure = ShapeOf | SizeOf,
    ReadsOnlyShape = Measure | FromShape,
    Rearrangement =
        Reshape | Transpose | Repeat | Reverse | Concat | Stack | Split | Unstack | Slice | Gather | GatherNd | Pad,
};

constexpr OpKind operator|(OpKind left, OpKind right)
{
    return static_cast<OpKind>(static_cast<KindBits>(left) | static_cast<KindBits>(right));
}

constexpr bool overlap(OpKind left, OpKind right)
{
    return (static_cast<KindBits>(left) & static_cast<KindBits>(right)) != 0;
}

// These take the name of an op of either dialect. For a node of an analysed graph, GraphIndex::is needs no search.
bool opIs(std::string_view op, OpKind kinds);
Family familyOf(std::string_view op);

// The commonest questions, to call or to hand to an algorithm.
#define GRAPHMEDIC_OP_TEST(name, kind)                                                                                 \
    inline bool name(std::string_view op)                                                                              \
    {                                                                                                                  \
        return opIs(op, OpKind::kind);                                                                                 \
    }
GRAPHMEDIC_OP_TEST(isEnter, Enter)
GRAPHMEDIC_OP_TEST(isExit, Exit)
GRAPHMEDIC_OP_TEST(isSwitch, Switch)
GRAPHMEDIC_OP_TEST(opensBranch, Branch)
GRAPHMEDIC_OP_TEST(isMerge, Merge)
GRAPHMEDIC_OP_TEST(isNextIteration, NextIteration)
GRAPHMEDIC_OP_TEST(isIdentity, Identity)
GRAPHMEDIC_OP_TEST(isForwarder, Forwarder)
GRAPHMEDIC_OP_TEST(isConstant, Constant)
GRAPHMEDIC_OP_TEST(isPlaceholder, Placeholder)
GRAPHMEDIC_OP_TEST(isPipelineRead, PipelineRead)
GRAPHMEDIC_OP_TEST(isVariable, Variable)
GRAPHMEDIC_OP_TEST(isVariableWrite, VariableWrite)
GRAPHMEDIC_OP_TEST(isOptimizerStep, OptimizerStep)
GRAPHMEDIC_OP_TEST(isTable, Table)
GRAPHMEDIC_OP_TEST(isTableFill, TableFill)
GRAPHMEDIC_OP_TEST(isTensorListOp, TensorList)
GRAPHMEDIC_OP_TEST(isPartitionedCall, PartitionedCall)
GRAPHMEDIC_OP_TEST(isWhile, While)
GRAPHMEDIC_OP_TEST(isIf, If)
GRAPHMEDIC_OP_TEST(isCase, Case)
GRAPHMEDIC_OP_TEST(isFusedBatchNorm, BatchNorm)
GRAPHMEDIC_OP_TEST(isSummary, Summary)
#undef GRAPHMEDIC_OP_TEST

/// Makes its input available to every iteration, and not just to the first.
inline bool isInvariantEnter(const Node& node)
{
    return isEnter(node.op) && node.attrs["is_constant"] == Attr::ofBool(true);
}

struct OpFamily {
    std::string_view name;
    OpKind kinds;

    bool has(std::string_view op) const { return opIs(op, kinds); }
};

/// As scripts name them.
inline constexpr auto kOpFamilies = std::to_array<OpFamily>({
    {"add", OpKind::Add},
    {"batch_norm", OpKind::BatchNorm},
    {"case", OpKind::Case},
    {"cast", OpKind::Cast},
    {"commutative", OpKind::Commutative},
    {"comparison", OpKind::Comparison},
    {"concat", OpKind::Concat},
    {"constant", OpKind::Constant},
    {"convolution", OpKind::Convolution},
    {"divide", OpKind::Divide},
    {"elementwise", OpKind::Elementwise},
    {"enter", OpKind::Enter},
    {"exit", OpKind::Exit},
    {"fed", OpKind::Fed},
    {"foldable", OpKind::Foldable},
    {"forwarder", OpKind::Forwarder},
    {"gather", OpKind::Gather},
    {"identity", OpKind::Identity},
    {"if", OpKind::If},
    {"matrix_product", OpKind::MatrixProduct},
    {"measure", OpKind::Measure},
    {"merge", OpKind::Merge},
    {"multiply", OpKind::Multiply},
    {"next_iteration", OpKind::NextIteration},
    {"optimizer_step", OpKind::OptimizerStep},
    {"pad", OpKind::Pad},
    {"partitioned_call", OpKind::PartitionedCall},
    {"pass_through", OpKind::PassThrough},
    {"pipeline_read", OpKind::PipelineRead},
    {"placeholder", OpKind::Placeholder},
    {"pool", OpKind::Pool},
    {"reads_only_shape", OpKind::ReadsOnlyShape},
    {"rearrangement", OpKind::Rearrangement},
    {"reduction", OpKind::Reduction},
    {"reshape", OpKind::Reshape},
    {"resize", OpKind::Resize},
    {"select", OpKind::Select},
    {"slice", OpKind::Slice},
    {"split", OpKind::Split},
    {"summary", OpKind::Summary},
    {"switch", OpKind::Branch},
    {"table", OpKind::Table},
    {"table_fill", OpKind::TableFill},
    {"table_read", OpKind::TableRead},
    {"tensor_array", OpKind::TensorArray},
    {"tensor_list", OpKind::TensorList},
    {"variable", OpKind::Variable},
    {"variable_write", OpKind::VariableWrite},
    {"while", OpKind::While},
});

} // namespace gm
