#include "app/cli/command_fixture.h"
#include "support/stand_in_keras.h"

#include "base/digest.h"
#include "base/system.h"
#include "formats/model_files.h"
#include "import/archive.h"
#include "import/import_cache.h"

#include <archive.h>
#include <archive_entry.h>

#include <thread>

namespace gm {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;

class KerasIn : public CommandLine {
protected:
    Answer runWithKeras(std::vector<std::string> words) const
    {
        append(words, {"--python", keras.python});
        return run(words);
    }

    std::string kerasFile(const std::string& words, const std::string& name = "net.h5") const
    {
        return scratch.write(name, StandInKeras::fileWith(words));
    }

    const StandInKeras keras;
};

TEST_F(KerasIn, EveryCommandTakesTheFileAndKerasStartsOnce)
{
    const std::string model = kerasFile("plain");
    const std::string twin = kerasFile("plain", "other name");
    for (const std::vector<std::string>& words :
         std::vector<std::vector<std::string>>{{"check", model},
                                               {"inspect", model},
                                               {"explain", model, "Op type not registered 'Tanh'"},
                                               {"convert", model, "-o", scratch / "converted"},
                                               {"repair", model, "-o", output},
                                               {"render", model, "-o", scratch / "picture.dot"},
                                               {"diff", model, twin}}) {
        const Answer answer = runWithKeras(words);
        EXPECT_EQ(answer.status, 0) << words.front() << answer.err;
    }
    EXPECT_EQ(keras.starts(), 1);
    EXPECT_EQ(runWithKeras({"check", kerasFile("other content")}).status, 0);
    EXPECT_EQ(keras.starts(), 2);
}

TEST_F(KerasIn, TheUsersFileIsNamedAndNeverReplaced)
{
    const std::string model = kerasFile("lambda", "net");
    const std::string custom = scratch.write("layers.py", "");
    const Answer checked =
        runWithKeras({"check", model, "--target", "opencv", "--trust-code", "--custom-objects", custom});
    EXPECT_THAT(checked.out,
                AllOf(HasSubstr("repair " + model), HasSubstr("-o net-opencv.pb"), HasSubstr("--trust-code"),
                      HasSubstr("--custom-objects " + custom), HasSubstr("--python " + keras.python)));
    for (const std::string& input : {model, custom})
        EXPECT_EQ(
            runWithKeras({"convert", model, "-o", input, "--format", "pb", "--trust-code", "--custom-objects", custom})
                .status,
            2);
    EXPECT_EQ(contentOf(model), StandInKeras::fileWith("lambda"));
    EXPECT_EQ(contentOf(custom), "");

    ASSERT_EQ(runWithKeras({"repair", model, "-o", output, "--report", scratch / "report.html", "--trust-code"}).status,
              0);
    EXPECT_THAT(contentOf(scratch / "report.html"),
                AllOf(HasSubstr(sha256(contentOf(model))), Not(HasSubstr("export/"))));
}

TEST_F(KerasIn, CodeNeedsConsentEvenOnceItsImportIsCached)
{
    const std::string model = kerasFile("lambda");
    for (int round = 0; round < 2; ++round) {
        const Answer refused = runWithKeras({"check", model});
        EXPECT_EQ(refused.status, 2);
        EXPECT_THAT(refused.err, AllOf(HasSubstr("scale: its function"), HasSubstr("--trust-code")));
        EXPECT_EQ(runWithKeras({"check", model, "--trust-code"}).status, 0);
    }
    EXPECT_EQ(keras.starts(), 2);
}

TEST_F(KerasIn, OtherCustomObjectsMakeAnotherImport)
{
    const std::string model = kerasFile("custom");
    EXPECT_THAT(runWithKeras({"check", model}).err, AllOf(HasSubstr("Twice"), HasSubstr("--custom-objects FILE.py")));
    EXPECT_THAT(runWithKeras({"check", model, "--custom-objects", scratch / "gone.py"}).err,
                HasSubstr("cannot be read"));
    for (const char* source : {"a = 1", "a = 1", "a = 2"})
        EXPECT_EQ(runWithKeras({"check", model, "--custom-objects", scratch.write("layers.py", source)}).status, 0);
    EXPECT_EQ(keras.starts(), 3);
}

TEST_F(KerasIn, APythonThatIsMissingCrashesOrHangsIsNamed)
{
    EXPECT_THAT(run({"check", kerasFile("plain"), "--python", scratch / "gone"}).err,
                AllOf(HasSubstr("cannot be started"), HasSubstr("--python PATH")));
    EXPECT_THAT(runWithKeras({"check", kerasFile("crash")}).err, HasSubstr("signal 11"));
    EXPECT_THAT(runWithKeras({"check", kerasFile("hang"), "--timeout", "0.2"}).err, HasSubstr("--timeout"));
}

TEST_F(KerasIn, ADamagedCacheEntryIsMadeAgain)
{
    const std::string model = kerasFile("plain");
    ASSERT_EQ(runWithKeras({"check", model}).status, 0);
    EXPECT_EQ(fs::status(cacheFolder() / "imports-1").permissions(), fs::perms::owner_all);
    for (const fs::path& file : allWithin(cacheFolder())) {
        if (file.filename() == "saved_model.pb")
            fs::resize_file(file, 10);
    }
    for (int round = 0; round < 2; ++round)
        EXPECT_EQ(runWithKeras({"check", model}).status, 0);
    EXPECT_EQ(keras.starts(), 2);
}

TEST(ImportCache, DropsWhatWasUsedLongestAgoAndWhatAKillLeft)
{
    const Scratch scratch;
    const Scratch content;
    content.write("weights", std::string(100, 'w'));
    const ImportCache cache(scratch / "cache", 250);
    const auto age = [&](const char* name, int hours) {
        fs::last_write_time(scratch / "cache/" + name, fs::file_time_type::clock::now() - std::chrono::hours(hours));
    };
    cache.store("a", content / "");
    cache.store("b", content / "");
    fs::create_directory(scratch / "cache/.graphmedic-killed.tmp");
    age("a", 3);
    age("b", 2);
    age(".graphmedic-killed.tmp", 2);
    EXPECT_TRUE(cache.fetch("a", scratch / "copy"));
    cache.store("c", content / "");
    EXPECT_THAT(filesIn(scratch / "cache"), ElementsAre(scratch / "cache/a", scratch / "cache/c"));

    fs::permissions(scratch / "cache", fs::perms::all);
    EXPECT_FALSE(cache.fetch("a", scratch / "another"));
}

TEST(ImportCache, GivesAWholeEntryOrNoneWhileOthersStoreIt)
{
    const Scratch scratch;
    const Scratch content;
    content.write("graph", "g");
    content.write("weights", "w");
    const ImportCache cache(scratch / "cache", 100);
    const auto work = [&](const std::string& name) {
        for (int round = 0; round < 30; ++round) {
            cache.store("key", content / "");
            const std::string copy = scratch / (name + std::to_string(round));
            const bool isFetched = cache.fetch("key", copy);
            EXPECT_EQ(digestOfFiles(copy), isFetched ? digestOfFiles(content / "") : "");
        }
    };
    {
        const std::jthread other(work, "other");
        work("own");
    }
    EXPECT_TRUE(cache.fetch("key", scratch / "last"));
}

class ArchiveIn : public KerasIn {
protected:
    struct Entry {
        std::string name;
        std::string content;
        /// The content is then where it leads.
        void (*setLink)(archive_entry*, const char*) = nullptr;
    };

    /// The ending says in which format.
    std::string pack(const std::string& name, const std::vector<Entry>& entries) const
    {
        const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
        archive_write_set_format_filter_by_ext_def(writer.get(), name.c_str(), ".zip");
        archive_write_open_filename(writer.get(), (scratch / name).c_str());
        for (const Entry& entry : entries) {
            const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(),
                                                                                  archive_entry_free);
            archive_entry_set_pathname(header.get(), entry.name.c_str());
            archive_entry_set_filetype(header.get(), entry.setLink == archive_entry_set_symlink ? AE_IFLNK : AE_IFREG);
            archive_entry_set_size(header.get(), entry.setLink == nullptr ? std::ssize(entry.content) : 0);
            if (entry.setLink != nullptr)
                entry.setLink(header.get(), entry.content.c_str());
            archive_write_header(writer.get(), header.get());
            archive_write_data(writer.get(), entry.content.data(), entry.setLink == nullptr ? entry.content.size() : 0);
        }
        return scratch / name;
    }

    const std::string graph = contentOf(keras.savedModel + "/saved_model.pb");
};

TEST_F(ArchiveIn, TheModelIsFoundWhereverItLies)
{
    const std::string frozen = sketchToBytes("x = Placeholder() {dtype: float32}");
    const std::vector<Entry> ofKeras{{"metadata.json", R"({"keras_version": "3.0.0"})"}, {"config.json", "{}"}};
    const std::vector<std::pair<std::vector<Entry>, std::string>> cases{
        {{{"./saved_model.pb", graph}, {"assets/words.pb", "w"}}, ""},
        {{{"__MACOSX/a/saved_model.pb", "litter"}, {"a/._saved_model.pb", "litter"}, {"a/saved_model.pb", graph}},
         "Took a "},
        {{{"m/9/saved_model.pb", "old"}, {"m/10/saved_model.pb", graph}, {"m/2/saved_model.pb", "old"}}, "Took m/10 "},
        {{{"d/frozen.pb", frozen}, {"d/saved_model/saved_model.pb", graph}}, "Took d/saved_model "},
        {{{"frozen.pb", frozen}, {"labels.pbtxt", "item { id: 1 }"}, {"README", "x"}}, "Took frozen.pb "},
        {{{"net.h5", StandInKeras::fileWith("")}, {"net.weights.h5", StandInKeras::fileWith("crash")}}, "Took net.h5 "},
        {ofKeras, ""},
        {{{"net.keras", contentOf(pack("inner.keras", ofKeras))}}, "Took net.keras "}};
    for (const auto& [entries, note] : cases) {
        for (const char* name : {"hub.zip", "hub.tar.gz"}) {
            const Answer answer = runWithKeras({"check", pack(name, entries)});
            EXPECT_EQ(answer.status, 0) << answer.err;
            EXPECT_THAT(answer.err, HasSubstr(note));
        }
    }
    EXPECT_THAT(run({"check", pack("hub.tar.gz", {{"saved_model.pb", graph}}), "--target", "opencv"}).out,
                HasSubstr("-o hub-opencv.pb"));
}

TEST_F(ArchiveIn, WhatHoldsNoSingleModelIsExplained)
{
    const std::string whole = contentOf(pack("whole.tar.gz", {{"m.pb", contentOf(sample)}}));
    for (const auto& [file, words] : std::map<std::string, std::string>{
             {pack("two.zip", {{"a/saved_model.pb", graph}, {"b/saved_model.pb", graph}}), "several models (a, b)"},
             {pack("none.zip", {{"a.txt", "a"}, {"b.txt", "b"}}), "is an archive without"},
             {pack("empty.zip", {{"m.pb", ""}}), "empty.zip: m.pb is empty"},
             {scratch.write("cut.tar.gz", whole.substr(0, whole.size() / 2)), "is a damaged archive"}}) {
        const Answer answer = run({"check", file});
        EXPECT_EQ(answer.status, 2);
        EXPECT_THAT(answer.err, HasSubstr(words));
    }
}

TEST_F(ArchiveIn, NothingIsWrittenOrReadOutsideItsFolder)
{
    const std::string mine = scratch.write("mine", "mine");
    for (const Entry& entry :
         std::vector<Entry>{{"../mine", "x"}, {mine, "x"}, {"twin", mine, archive_entry_set_hardlink}}) {
        const auto unpacked = unpackArchive(pack("bad.tar", {entry}), scratch / "into");
        ASSERT_FALSE(unpacked);
        EXPECT_THAT(unpacked.error().message, HasSubstr("leads out"));
    }
    const std::string linked = pack("linked.tar", {{"up", scratch / "", archive_entry_set_symlink}, {"up/mine", "x"}});
    EXPECT_THAT(unpackArchive(linked, scratch / "into").value(), ElementsAre("up"));
    EXPECT_FALSE(fs::is_symlink(scratch / "into/up"));
    EXPECT_EQ(contentOf(mine), "mine");
}

TEST_F(ArchiveIn, TheUnpackedSizeAndTheEntriesAreLimited)
{
    const std::string file = pack("large.zip", {{"a", std::string(600, 'a')}, {"b", std::string(600, 'b')}});
    EXPECT_TRUE(unpackArchive(file, scratch / "fits", {.bytes = 1200, .entries = 2}));
    for (const ArchiveLimits& limits : {ArchiveLimits{.bytes = 1199}, ArchiveLimits{.entries = 1}}) {
        const auto unpacked = unpackArchive(file, scratch / "into", limits);
        ASSERT_FALSE(unpacked);
        EXPECT_THAT(unpacked.error().message, HasSubstr("past a limit"));
    }
}

TEST_F(ArchiveIn, AFolderOfVersionsOpensAtTheHighestNumber)
{
    fs::create_directories(scratch / "served/11");
    for (const char* version : {"9", "10", "latest"})
        fs::copy(keras.savedModel, scratch / "served/" + version, fs::copy_options::recursive);
    const Answer answer = run({"check", scratch / "served"});
    EXPECT_EQ(answer.status, 0);
    EXPECT_THAT(answer.err, HasSubstr("served/10, the newest version"));
}

} // namespace
} // namespace gm
