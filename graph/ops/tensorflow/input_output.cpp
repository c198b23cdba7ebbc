// Queues, datasets, tables, parsers, savers and summaries.

#include "ops/tensorflow/ops.h"

#include "base/text.h"

namespace gm {
namespace {

void newQueue(OpContext& context)
{
    context.setShape(0, context.op().ends_with("V2") ? Shape::scalar() : Shape::of({2}));
    if (context.op() == "FIFOQueueV2" || context.op() == "RandomShuffleQueueV2" || context.op() == "PaddingFIFOQueueV2")
        context.setContents(0, {.components = context.shapesAttr("shapes")});
}

void dequeue(OpContext& context)
{
    const auto& queue = context.input(0).contents;

    if (!queue || std::ssize(queue->components) != context.outputCount() || !context.settings().isDeep)
        return;
    const Dim count = context.op().starts_with("QueueDequeueMany") ? context.size(1) : kUnknownDim;
    const Shape batch =
        isOneOf(context.op(), {"QueueDequeue", "QueueDequeueV2"}) ? Shape::scalar() : Shape::of({count});
    for (int output = 0; output < context.outputCount(); ++output)
        context.setShape(output, concatenate(batch, queue->components[output]));
}

OpRule fromShapesAttr(std::string_view name)
{
    return [name](OpContext& context) {
        const std::vector<Shape> shapes = context.shapesAttr(name);
        if (std::ssize(shapes) == context.outputCount())
            context.setShapes(0, shapes);
    };
}

void newTable(OpContext& context)
{
    context.setShape(0, context.outputType(0) == DType::Resource ? Shape::scalar() : Shape::of({2}));
    if (!contains(context.op(), "Dense"))
        context.setContents(
            0, {.shape = context.attr("value_shape").isSet() ? context.shapeAttr("value_shape") : Shape::scalar()});
}

void findInTable(OpContext& context)
{
    if (const auto& table = context.input(0).contents)
        context.setShape(0, concatenate(context.shape(1), table->shape));
}

void parseExamples(OpContext& context)
{
    Shape batch = context.withRankAtMost(0, 1);
    if (context.op() == "ParseSingleExample")
        batch = context.withRank(0, 0);
    else if (context.op() == "ParseExample")
        batch = context.withRank(0, 1);
    if (context.op() == "ParseExample")
        context.withRank(1, 1);
    context.setAllShapes(Shape::ofRank(1));
    const auto sparseCount = static_cast<int>(context.attr("sparse_types").items().size());
    int output = setSparseOutputs(context, 0, sparseCount, batch.hasRank() ? batch.rank() + 1 : kUnknownDim);
    for (const Shape& dense : context.shapesAttr("dense_shapes"))
        context.setShape(output++, concatenate(batch, dense));
}

void parseSingleSequenceExample(OpContext& context)
{
    context.withRank(0, 0);
    int output = 0;
    for (const std::string part : {"context", "feature_list"}) {
        const bool isSequence = part != "context";
        const auto sparseCount = static_cast<int>(context.attr(part + "_sparse_types").items().size());
        output = setSparseOutputs(context, output, sparseCount, isSequence ? 2 : 1);
        for (const Shape& dense : context.shapesAttr(part + "_dense_shapes"))
            context.setShape(output++, concatenate(Shape::ofRank(isSequence ? 1 : 0), dense));
    }
}

/// A restored slice is described as "4 2 0,2:-": the full sizes, then one extent per axis.
Shape shapeOfSlice(std::string_view description)
{
    const std::vector<std::string> words = split(description, ' ');
    const std::vector<std::string> extents = split(words.empty() ? "" : words.back(), ':');
    if (words.empty() || extents.size() + 1 != words.size())
        return {};
    Dims dims;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        const std::string size = extents[axis] == "-" ? words[axis] : extents[axis].substr(extents[axis].find(',') + 1);
        dims.push_back(std::max(parseInteger(size).value_or(kUnknownDim), kUnknownDim));
    }
    return Shape(std::move(dims));
}

void restore(OpContext& context)
{
    context.withRank(0, 0);
    context.withShape(2, context.withShape(1, Shape::of({context.outputCount()})));
    const Tensor* slices = context.input(2).constant;
    for (int output = 0; slices != nullptr && output < std::ssize(slices->strings); ++output)
        context.setShape(output, shapeOfSlice(slices->strings[output]));
}

void save(OpContext& context)
{
    context.withRank(0, 0);
    const int firstTensor = context.slotOf(context.op() == "SaveV2" ? "tensors" : "data");
    for (int slot = 1; slot < firstTensor; ++slot)
        context.withShape(slot, Shape::of({context.inputCount() - firstTensor}));
}

void addPipelineOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("FIFOQueue FIFOQueueV2 RandomShuffleQueue RandomShuffleQueueV2 PaddingFIFOQueue PaddingFIFOQueueV2 "
            "PriorityQueue PriorityQueueV2",
            newQueue);
    ops.add("QueueDequeue QueueDequeueV2 QueueDequeueMany QueueDequeueManyV2 QueueDequeueUpTo QueueDequeueUpToV2",
            dequeue, PipelineRead);
    ops.add("ReaderNumRecordsProduced ReaderNumWorkUnitsCompleted ReaderSerializeState ReaderSerializeStateV2 "
            "AccumulatorNumAccumulated BarrierReadySize BarrierIncompleteSize MapIncompleteSize OrderedMapSize "
            "OrderedMapIncompleteSize MultiDeviceIterator MultiDeviceIteratorInit "
            "MultiDeviceIteratorToStringHandle MultiDeviceIteratorFromStringHandle ToBool",
            "-> []");
    ops.add("AnonymousHashTable AnonymousMutableHashTable", "-> []", Table);
    ops.add("Fingerprint", "[n,S] -> [n,?]");
    ops.add("StringNGrams", "[?] [n] -> [?] [n]");
    ops.add("QueueSize QueueSizeV2", "-> []*", StateRead);
    ops.add("QueueIsClosed QueueIsClosedV2 ReaderRead ReaderReadV2 ReaderNumRecordsProducedV2 "
            "ReaderNumWorkUnitsCompletedV2 WholeFileReaderV2 TextLineReaderV2 FixedLengthRecordReaderV2 "
            "TFRecordReaderV2 IdentityReaderV2 StageSize MapSize MutexV2 MutexLock",
            "-> []*");
    ops.add("WholeFileReader TextLineReader FixedLengthRecordReader TFRecordReader IdentityReader LMDBReader "
            "Barrier ConditionalAccumulator SparseConditionalAccumulator",
            "-> [2]");
    ops.add("ReaderReadUpTo ReaderReadUpToV2 MatchingFiles", "-> [?]*");
    ops.add("IteratorGetNext IteratorGetNextSync", fromShapesAttr("output_shapes"), PipelineRead);
    ops.add("DatasetToSingleElement OptionalGetValue ReduceDataset MultiDeviceIteratorGetNextFromShard",
            fromShapesAttr("output_shapes"));
    ops.add("InfeedDequeueTuple OutfeedDequeueTuple", fromShapesAttr("shapes"));
    ops.add("Iterator IteratorV2 OneShotIterator AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3 "
            "IteratorToStringHandle IteratorFromStringHandle IteratorFromStringHandleV2 IteratorGetNextAsOptional "
            "SerializeIterator DummySeedGenerator DummyMemoryCache DummyIterationCounter DatasetCardinality "
            "BatchDataset BatchDatasetV2 CacheDataset CacheDatasetV2 ConcatenateDataset FilterDataset "
            "FlatMapDataset FixedLengthRecordDataset FixedLengthRecordDatasetV2 GeneratorDataset "
            "GroupByWindowDataset InterleaveDataset MapDataset MapAndBatchDataset ModelDataset OptimizeDataset "
            "OptionsDataset PaddedBatchDataset PaddedBatchDatasetV2 ParallelInterleaveDataset "
            "ParallelInterleaveDatasetV2 ParallelInterleaveDatasetV4 ParallelMapDataset ParallelMapDatasetV2 "
            "PrefetchDataset RangeDataset RepeatDataset ShardDataset ShuffleDataset ShuffleDatasetV2 "
            "ShuffleDatasetV3 ShuffleAndRepeatDataset SkipDataset TakeDataset TensorDataset TensorSliceDataset "
            "SparseTensorSliceDataset TextLineDataset TFRecordDataset UnbatchDataset WindowDataset ZipDataset "
            "ExperimentalMapAndBatchDataset ExperimentalGroupByWindowDataset "
            "ExperimentalParallelInterleaveDataset ExperimentalParseExampleDataset",
            "-> []*");
}

} // namespace

void addInputOutputOps(OpTable& ops)
{
    using enum OpKind;
    addPipelineOps(ops);
    ops.add("HashTable HashTableV2", newTable, Table | StaticTable);
    ops.add("MutableHashTable MutableHashTableV2 MutableHashTableOfTensors MutableHashTableOfTensorsV2 "
            "MutableDenseHashTable MutableDenseHashTableV2",
            newTable, Table);
    ops.add("LookupTableFind LookupTableFindV2", findInTable, StateRead | TableRead);
    ops.add("ParseExample ParseExampleV2 ParseSingleExample", parseExamples);
    ops.add("ParseSingleSequenceExample", parseSingleSequenceExample);
    ops.add("DecodeCSV", "[S] -> [S]*");
    ops.add("RestoreV2", restore, StateRead | Restore);
    ops.add("Restore RestoreSlice", "[]* ->", StateRead | Restore);
    ops.add("Save SaveSlices SaveV2", save, Save);
    ops.add("MergeV2Checkpoints", "[?] [] ->", SaverPart);
    ops.add("ShardedFilename ShardedFilespec", "[]* -> []", SaverPart);
    ops.add("ReadFile WriteFile", "[]* -> []");
    ops.add("ScalarSummary HistogramSummary ImageSummary AudioSummary AudioSummaryV2 MergeSummary TensorSummary "
            "TensorSummaryV2 SummaryWriter",
            "-> []", Summary);
    ops.add("SerializeTensor GetSessionHandle GetSessionHandleV2", "-> []");
    ops.add("LookupTableSize LookupTableSizeV2", "-> []", StateRead | TableRead);
    ops.add("*Summary*", Summary);
    ops.add("*HashTable*", Table);
    ops.add("LookupTableExport LookupTableExportV2", StateRead | TableRead);
    ops.add("InitializeTable* LookupTableImport*", TableFill);
    ops.add("PyFunc PyFuncStateless EagerPyFunc", HostCallback);
}

} // namespace gm
