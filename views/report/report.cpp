#include "report/report.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "base/digest.h"
#include "base/text.h"
#include "deploy/job/target_status.h"
#include "deploy/package/host.h"
#include "formats/model_files.h"
#include "formats/origin.h"
#include "picture/dot.h"
#include "picture/picture_maker.h"
#include "report/conversion_rows.h"
#include "report/folders.h"

#include <algorithm>

namespace gm {
namespace {

constexpr std::size_t kMostCauses = 50;
constexpr std::size_t kMostPictures = 12;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 sans-serif; color: #1f2630; max-width: 60em; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
table { border-collapse: collapse; width: 100% }
td, th { border-bottom: 1px solid #d8dde4; padding: 4px 12px 4px 0; text-align: left; vertical-align: top }
pre { background: #f3f6fb; padding: 8px; white-space: pre-wrap }
img { max-width: 100%; max-height: 36em }
h3 { font-size: 1em; margin-bottom: 0 }
</style>
)";

std::string escapedHtml(std::string_view line)
{
    std::string html;
    for (const char symbol : printable(line))
        html += contains("<>&\"'", {&symbol, 1}) ? fmt::format("&#{};", int{symbol}) : std::string(1, symbol);
    return html;
}

/// `text` may have several lines.
std::string element(std::string_view tag, std::string_view text)
{
    const std::vector<std::string> lines = mapped(split(withoutFolders(text), '\n'), escapedHtml);
    return fmt::format("<{0}>{1}</{0}>\n", tag, join(lines, tag == "pre" ? "\n" : "<br>"));
}

/// The first row is the head.
std::string table(const std::vector<std::vector<std::string>>& rows)
{
    std::string html = "<table>\n";
    for (const std::vector<std::string>& row : rows) {
        html += "<tr>";
        for (const std::string& cell : row)
            html += element(&row == &rows.front() ? "th" : "td", cell);
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

/// As an image, the drawing can neither run nor link to anything.
std::string image(const Picture& drawn, std::string_view description)
{
    const Result<std::string> picture = renderPicture(drawn, "svg");
    return picture
               ? fmt::format("<img alt=\"{}\" src=\"data:image/svg+xml;base64,{}\">\n", description, toBase64(*picture))
               : element("p", "There is no picture: " + picture.error().message);
}

std::string describeNetwork(const Diagnosis& diagnosis)
{
    const Picture picture = pictureForFile(diagnosis, {}, withoutFolders);
    const Cost& cost = (*picture.network)[kWholeNetwork].cost;
    return element("p", fmt::format("{} parameters, and {}{} multiply-adds in one run.", abbreviated(cost.parameters),
                                    cost.isPartial ? "at least " : "", abbreviated(cost.multiplyAdds))) +
           image(picture, "The layers from input to output");
}

std::string describeEndpoints(const Analysis& analysis)
{
    const Endpoints& endpoints = interfaceOf(analysis);
    std::vector<std::vector<std::string>> rows{{"", "Tensor", "Dtype and shape"}};
    for (const auto& [side, ports] :
         {std::pair("Input", firstOutputsOf(endpoints.inputs)), std::pair("Output", endpoints.outputs)}) {
        for (const Port& port : ports)
            rows.push_back({side, tensorName(analysis.main().index, port), toString(analysis.main().facts(port))});
    }
    return table(rows);
}

std::string describeFaults(const Diagnosis& diagnosis)
{
    const std::vector<FindingGroup> groups = groupByCause(diagnosis.findings);
    std::string html =
        element("p", fmt::format("For {}: {}.", diagnosis.analysis->target().title, summarize(diagnosis.findings)));
    for (std::size_t nth = 0; nth < std::min(groups.size(), kMostCauses); ++nth) {
        const Finding& first = diagnosis.findings[groups[nth].members.front()];
        html += element("h3", fmt::format("{}: {}", toString(first.severity), first.cause));
        html += element(
            "p", fmt::format("{} [{}, {}]", first.message, first.check, counted(groups[nth].members.size(), "place")));
        if (first.node == kNoNode || nth >= kMostPictures)
            continue;
        html +=
            image(pictureForFile(diagnosis, requestAround(nodeOf(first), 1), withoutFolders), "The place of the fault");
    }
    return html + (groups.size() > kMostCauses
                       ? element("p", fmt::format("And {} more causes.", groups.size() - kMostCauses))
                       : "");
}

/// A shape that was being tried is a repair, and no part of the file.
Diagnosis asReceived(const Diagnosis& model)
{
    const AnalysisOptions& options = model.analysis->options();
    return options.inputShapes.empty() ? model
                                       : diagnose(model.snapshot(), {options.target}, model.options, model.library);
}

std::string describeSteps(const std::vector<PerformedStep>& steps)
{
    std::vector<std::vector<std::string>> rows{{"Step", "Pass", "Results", "Changes"}};
    for (const PerformedStep& performed : steps) {
        if (performed.reports.empty())
            rows.push_back({titleOf(performed.step), "", "", ""});
        for (const PassReport& report : performed.reports)
            rows.push_back({&report == &performed.reports.front() ? titleOf(performed.step) : "", report.pass,
                            describeExactness(report.exactness, report.condition), summarize(report.changes)});
    }
    return steps.empty() ? element("p", "Nothing was changed.") : table(rows);
}

std::string describeVerdicts(const Diagnosis& diagnosis)
{
    std::vector<std::vector<std::string>> rows{{"Target", "By GraphMedic's own checks"}};
    for (const TargetStatus& status : statusesOf(diagnosis)) {
        const bool isOwn = status.target->name == diagnosis.analysis->target().name;
        rows.push_back({status.target->title + "\n" + (isOwn ? caveatOf(*diagnosis.analysis) : status.target->caveat),
                        status.text()});
    }
    return table(rows);
}

std::string describeChecksums(const JobResult& job)
{
    std::vector<std::vector<std::string>> rows{{"", "File", "SHA-256"}};
    const auto add = [&](const char* role, const std::filesystem::path& name, const std::filesystem::path& model,
                         const Diagnosis& of) {
        for (const std::filesystem::path& file : filesOfModel(model, of.snapshot().dialect)) {
            const Result<FileContent> content = readFile(file);
            rows.push_back({role,
                            is_directory(model) ? name.filename() / file.lexically_relative(model) : file.filename(),
                            content ? sha256(content->bytes.view()) : content.error().message});
        }
    };
    const Diagnosis& original = job.artifacts.front().original;
    add("Original", original.snapshot().origin->userPath(), original.snapshot().origin->userPath(), original);
    for (const Artifact& artifact : job.artifacts)
        add("Result", artifact.output, artifact.stagedOutput, artifact.result);
    for (const PartFile& part : job.parts) {
        if (const Bytes* converted = findIn(part.converted, part.path.extension()); !part.staged.empty())
            add("Part", part.path, part.staged, part.model);
        else if (converted != nullptr && &part != &job.parts[job.split->main])
            rows.push_back({"Part", part.path.filename(), sha256(converted->view())});
    }
    for (const auto& [file, content] : job.converted)
        rows.push_back({"Converted", file.filename(), sha256(content.view())});
    return table(rows);
}

/// It names no folder, and a tensor whose name looks like a path has to keep that.
std::string describeLoading(const JobResult& job)
{
    const auto block = [](const std::string& code) {
        return "<pre>" + join(mapped(split(code, '\n'), escapedHtml), "\n") + "</pre>\n";
    };
    const LoadingCode code = loadingCodeOf(job);
    if (code.python.empty())
        return {};
    std::string html = element("h2", "To load it");
    if (!job.package.empty())
        html +=
            element("p", "To check the package on your own machine, run python run.py. It compares with sample.npz.");
    return html + block(code.python) + (code.cpp.empty() ? "" : element("h3", "In C++") + block(code.cpp));
}

/// A section with a part for the model, and one for any IR that it has led to.
std::string section(const char* heading, const JobResult& job,
                    const std::function<std::string(const Artifact&)>& describe)
{
    std::string html = element("h2", heading);
    for (const Artifact& artifact : job.artifacts)
        html += (job.artifacts.size() > 1 ? element("h3", artifact.title()) : "") + describe(artifact);
    return html;
}

/// Messages repeat relative paths as they were typed. The tags, and the pictures in them, stay as they are.
std::string withFileNamesInText(std::string_view html, const std::vector<NamedPath>& paths)
{
    std::vector<std::string> pieces = split(html, '<');
    for (std::string& piece : pieces) {
        const std::size_t text = std::min(piece.find('>'), piece.size());
        piece = piece.substr(0, text) + withFileNames(piece.substr(text), paths);
    }
    return join(pieces, "<");
}

} // namespace

std::string forShell(const std::string& word)
{
    if (!word.empty() && std::ranges::all_of(word, [](unsigned char symbol) {
            return std::isalnum(symbol) != 0 ||
                   std::string_view("-_./:=,").find(static_cast<char>(symbol)) != std::string_view::npos;
        }))
        return word;
    // Only in these quotes does a shell turn escapes back into bytes.
    if (printable(word) != word)
        return "$'" + join(split(withEscapes(word), '\''), R"(\x27)") + "'";
    return "'" + join(split(word, '\''), R"('\'')") + "'";
}

std::string reportAsHtml(const JobResult& job)
{
    const Artifact& first = job.artifacts.front();
    std::string name = first.isTemporary ? job.artifacts.back().title() : first.title();
    if (first.isTemporary && !job.converted.empty())
        name = job.converted.back().first.filename();
    const std::string title = "Repair report: " + name;
    std::vector<std::string> command = job.command;
    std::vector<NamedPath> paths = pathsInCommand(command);
    for (std::string& word : command)
        word = forShell(withoutFolders(withFileNames(word, paths)));
    for (NamedPath& named : paths)
        named = {escapedHtml(named.path), escapedHtml(named.fileName)};
    std::string html =
        std::string(kHead) + element("title", printable(title)) + "</head><body>\n" + element("h1", title);
    for (const Artifact& artifact : job.artifacts)
        html += element("strong", artifact.verdict()) + "<br>";
    html += section("What was verified", job, [](const Artifact& part) {
        return element("p", part.verification ? join(part.verification->lines(), "\n")
                                              : "Nothing: the result was not run in a real runtime.");
    });
    if (const auto rows = conversionRows(first.verification.value_or(Verification())); !rows.empty())
        html += element("h2", "The converted file") + table(rows);
    if (job.split)
        html += element("h2", "The parts") + element("p", join(describeParts(job), "\n"));
    for (const std::string& warning : job.warnings)
        html += element("p", warning);
    const std::string start = withFileNamesInText(std::exchange(html, ""), paths) + describeLoading(job);
    html += section("Inputs and outputs", job,
                    [](const Artifact& part) { return describeEndpoints(*part.result.analysis); });
    html += element("h2", "The network") + describeNetwork(first.result);
    html += section("What was done", job, [](const Artifact& part) { return describeSteps(part.steps); });
    if (!first.result.findings.empty() || !job.artifacts.back().result.findings.empty())
        html += section("What is left", job, [](const Artifact& part) { return describeFaults(part.result); });
    html += section("Where it loads", job, [](const Artifact& part) { return describeVerdicts(part.result); });
    html += element("h2", "Checksums") + describeChecksums(job);
    html += element("h2", "To repeat it") + element("pre", join(command, " "));
    html += "<details><summary>The steps as a recipe</summary>\n" + element("pre", encodeRecipe(job.recipe)) +
            "</details>\n";
    html +=
        section("What was wrong", job, [](const Artifact& part) { return describeFaults(asReceived(part.original)); });
    return start + withFileNamesInText(html, paths) + "</body></html>\n";
}

} // namespace gm
