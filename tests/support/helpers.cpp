#include "support/helpers.h"

#include "base/text.h"
#include "formats/encode.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "targets/target_registry.h"

#include <fstream>

namespace gm {
namespace {

template <typename T>
T valueOf(Result<T> result)
{
    if (!result)
        throw std::runtime_error(result.error().message);
    return *std::move(result);
}

/// No test may see the passes and targets of whoever runs it.
const OwnConfiguration kForAllTests; // NOLINT(bugprone-throwing-static-initialization)

Outcome outcomeOf(const Pipeline& pipeline, const Result<>& result)
{
    Outcome outcome{.snapshot = pipeline.diagnosis().snapshot(),
                    .findings = findingsOf(pipeline.diagnosis()),
                    .error = result ? "" : result.error().message};
    for (const PassReport& report : pipeline.reports()) {
        outcome.declined += join(report.declined);
        outcome.printed += report.output;
    }
    EXPECT_EQ(describeModel(valueOf(openBytes(Bytes(bytesOf(outcome.snapshot)), "saved"))),
              describeModel(outcome.snapshot));
    return outcome;
}

} // namespace

std::filesystem::path sourcePath(std::string_view relative)
{
    return std::filesystem::path(GRAPHMEDIC_SOURCE_DIR) / relative;
}

std::filesystem::path samplePath()
{
    return sourcePath("resources/samples/frozen-lstm.pb");
}

std::string contentOf(const std::filesystem::path& path)
{
    return std::string(valueOf(readFile(path)).bytes.view());
}

Snapshot openOrThrow(const std::filesystem::path& path)
{
    return valueOf(openModel(path));
}

std::string bytesOf(const Snapshot& snapshot)
{
    return valueOf(encodeModel(snapshot, snapshot.origin->format)).content.flatten();
}

std::string Scratch::write(std::string_view name, std::string_view content) const
{
    std::filesystem::create_directories((m_folder.path() / name).parent_path());
    std::ofstream(m_folder.path() / name, std::ios::binary) << content;
    return *this / name;
}

std::string Scratch::writeProgram(std::string_view name, std::string_view commands) const
{
    std::string path = write(name, fmt::format("#!/bin/sh\n{}\n", commands));
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
}

std::vector<std::string> Scratch::names() const
{
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(m_folder.path()))
        names.push_back(entry.path().filename().string());
    return names;
}

std::string writeModelForMyriad(const Scratch& scratch)
{
    std::string xml = contentOf(sourcePath("tests/data/recurrence.xml"));
    for (const auto& [from, to] : {std::pair<std::string, std::string>(R"(version="11")", R"(version="10")"),
                                   {R"(type="Multiply")", R"(type="Maximum")"}})
        xml.replace(xml.find(from), from.size(), to);
    scratch.write("model.bin", contentOf(sourcePath("tests/data/recurrence.bin")));
    return scratch.write("model.xml", xml);
}

OwnConfiguration::OwnConfiguration()
{
    setenv("XDG_CONFIG_HOME", (m_folder / "").c_str(), 1);     // NOLINT(concurrency-mt-unsafe): no thread runs yet.
    setenv("XDG_CACHE_HOME", (m_folder / "cache").c_str(), 1); // NOLINT(concurrency-mt-unsafe): as above.
}

std::filesystem::path OwnConfiguration::addAbacus() const
{
    std::filesystem::path folder = m_folder / "graphmedic/targets/abacus";
    std::filesystem::create_directories(folder);
    std::filesystem::copy(sourcePath("tests/data/abacus"), folder);
    return folder;
}

std::string OwnConfiguration::addSlideRule() const
{
    const std::filesystem::path folder = m_folder / "graphmedic/targets/slide-rule";
    std::filesystem::create_directories(folder);
    std::filesystem::copy(sourcePath("tests/data/slide-rule"), folder);
    return m_folder.writeProgram("python", fmt::format(R"(cp '{}/run.py' "${{1%/*}}/graphmedic_target.py"
                                                          SOUND=1 exec /usr/bin/python3 "$@")",
                                                       folder.string()));
}

void OwnConfiguration::addPass(const std::string& name, std::string_view source) const
{
    std::filesystem::create_directories(m_folder / "graphmedic/passes");
    m_folder.write("graphmedic/passes/" + name + ".lua", source);
}

Diagnosis diagnoseFor(const Snapshot& snapshot, std::string_view target)
{
    return diagnose(snapshot, {.target = valueOf(TargetRegistry({}).find(std::string(target)))});
}

std::vector<std::string> findingsOf(const Diagnosis& diagnosis)
{
    std::vector<std::string> lines;
    for (const Finding& finding : diagnosis.findings) {
        const std::string place = finding.node == kNoNode
                                      ? ""
                                      : " at " + diagnosis.snapshot().graphs[finding.graph]->nodes[finding.node].name;
        lines.push_back(fmt::format("{} {}{}", toString(finding.severity), finding.check, place));
    }
    return lines;
}

std::vector<std::string> findingsOf(std::string_view sketch, std::string_view target)
{
    return findingsOf(diagnoseFor(parseSketch(sketch), target));
}

Outcome repairAll(const Snapshot& snapshot, std::string_view target)
{
    Pipeline pipeline(diagnoseFor(snapshot, target));
    Outcome outcome = outcomeOf(pipeline, pipeline.repairAll());
    EXPECT_EQ(outcome.error, "");
    EXPECT_TRUE(pipeline.repairAll());
    EXPECT_EQ(bytesOf(pipeline.diagnosis().snapshot()), bytesOf(outcome.snapshot));
    return outcome;
}

Outcome applyPass(std::string_view call, const Snapshot& snapshot, std::string_view target)
{
    const auto [name, arguments] = valueOf(parsePassCall(call));
    Pipeline pipeline(diagnoseFor(snapshot, target));
    return outcomeOf(pipeline, pipeline.run(*valueOf(findBuiltInPass(name)), arguments));
}

Outcome applyScript(std::string_view source, const Snapshot& snapshot, const ScriptLimits& limits)
{
    Pipeline pipeline(diagnoseFor(snapshot), limits);
    return outcomeOf(
        pipeline, loadPass(source, "mine.lua", limits).and_then([&](const Pass& pass) { return pipeline.run(pass); }));
}

std::string loopSketch(std::string_view before, std::string_view body)
{
    return fmt::format(R"(
        {}
        zero     = Const() {{values: 0}}
        i_enter  = Enter(zero) {{frame_name: loop}}
        h_enter  = Enter(x) {{frame_name: loop}}
        i        = Merge(i_enter, i_back)
        h        = Merge(h_enter, h_back)
        limit    = Const(^i) {{values: 3}}
        less     = Less(i, limit)
        go_on    = LoopCond(less)
        i_switch = Switch(i, go_on)
        h_switch = Switch(h, go_on)
        pivot    = Identity(i_switch:1)
        body     = Identity(h_switch:1)
        one      = Const(^pivot) {{values: 1}}
        i_next   = Add(pivot, one)
        {}
        i_back   = NextIteration(i_next)
        h_back   = NextIteration(next)
        y        = Exit(h_switch)
    )",
                       before, body);
}

} // namespace gm
