#include "app/cli/command_fixture.h"

#include "base/system.h"
#include "deploy/verify/runtimes.h"
#include "targets/target_registry.h"

namespace gm {
namespace {

namespace fs = std::filesystem;

class UsersRuntimes : public CommandLine {
protected:
    /// A Python in the home that gives itself that name, and counts its starts.
    std::string install(const std::string& environment, const std::string& name) const
    {
        const fs::path python = home / (environment + "/bin/python3");
        fs::create_directories(python.parent_path());
        fs::copy(scratch.writeProgram("python", fmt::format(R"(echo >> "$0.starts"
            cp '{}' "${{1%/*}}/graphmedic_target.py"
            STANDS_FOR='{}' exec /usr/bin/python3 "$@")",
                                                            sourcePath("tests/data/stand_in.py").string(), name)),
                 python);
        return python;
    }

    static std::size_t startsOf(const std::string& python)
    {
        return fs::exists(python + ".starts") ? fs::file_size(python + ".starts") : 0;
    }

    Answer saveIr(const std::string& library, const std::string& file, const std::string& precision = "fp32") const
    {
        return run({"repair", relu, "--target", "openvino", "-o", scratch / file, "--runtime", helperProgram(library),
                    "--python", install(precision + file, "TensorFlow 2.18.0"), "--precision", precision});
    }

    const std::string relu =
        scratch.write("relu.pb", sketchToBytes("x = Placeholder() {dtype: float32, shape: [1,4]} \n y = Relu(x)"));
};

TEST(Releases, OfATargetGoByTheirNumbers)
{
    const auto isOf = [](const std::string& target, const std::string& runtime) {
        return isTargetItself(*TargetRegistry({}).find(target).value(), runtime);
    };
    for (const char* runtime : {"OpenCV 4.6.0", "OpenCV 4.10.0-dev", "OpenCV 5.0.0"})
        EXPECT_TRUE(isOf("opencv", runtime)) << runtime;
    EXPECT_FALSE(isOf("opencv", "OpenCV 4.5.5"));
    EXPECT_TRUE(isOf("tf-2.18", "TensorFlow 2.4.3"));
    for (const char* runtime : {"TensorFlow 2.3.4", "TensorFlow 1.15.5", "TensorFlow Lite 2.18.0", ""})
        EXPECT_FALSE(isOf("tf-2.18", runtime)) << runtime;
    EXPECT_FALSE(isOf("tf-1.14", "TensorFlow 2.18.0"));
}

TEST_F(UsersRuntimes, AreFoundInCondasBaseStartedOnceAndRemembered)
{
    const std::string old = install("miniconda3/envs/old", "TensorFlow 1.15.5");
    const std::string base = install("miniconda3", "TensorFlow 2.4.3");
    for (const std::size_t starts : {1, 2}) {
        EXPECT_THAT(run({"verify", relu, "--target", "tf-2.18"}).out, HasSubstr("Passed in TensorFlow 2.4.3"));
        EXPECT_EQ(startsOf(base), starts);
        EXPECT_EQ(startsOf(old), 1);
    }
    EXPECT_EQ(rememberedRuntimes().value(), (RuntimePaths{{"tf-2.18", base}}));
}

TEST_F(UsersRuntimes, AreSoughtAgainOnceTheyAreGone)
{
    const std::string gone = install("gone", "TensorFlow 2.18.0");
    ASSERT_TRUE(rememberRuntime("tf-2.18", gone));
    fs::remove(gone);
    install(".conda/envs/z", "TensorFlow 2.19.0");
    const std::string measured = install(".conda/envs/a", "TensorFlow 2.18.1");
    EXPECT_THAT(run({"verify", relu}).out, HasSubstr("Passed in TensorFlow 2.18.1"));
    EXPECT_EQ(rememberedRuntimes().value(), (RuntimePaths{{"tf-2.18", measured}}));
}

TEST_F(UsersRuntimes, BesideTheModelOrInTheWorkingDirectoryAreNotStarted)
{
    const std::string planted = install("venv", "TensorFlow 2.18.0");
    fs::copy(relu, home / "m.pb");
    run({"verify", home / "m.pb"});
    const fs::path before = fs::current_path();
    fs::current_path(home / "");
    run({"verify", relu});
    fs::current_path(before);
    EXPECT_EQ(startsOf(planted), 0);
    EXPECT_THAT(run({"verify", relu}).out, HasSubstr("Passed in TensorFlow 2.18.0"));
}

TEST_F(UsersRuntimes, CanBeNamedForOneCommand)
{
    const std::string python = install("elsewhere", "TensorFlow 2.9.1");
    EXPECT_THAT(run({"verify", relu, "--runtime", "tf-2.18=" + python}).out, HasSubstr("Passed in TensorFlow 2.9.1"));
    EXPECT_THAT(rememberedRuntimes().value(), IsEmpty());
    EXPECT_THAT(run({"verify", relu, "--runtime", "tf-2.18=" + python + "x"}).err, HasSubstr("no file that exists"));
    EXPECT_EQ(run({"verify", relu, "--runtime", "nothing=" + python}).status, 2);
}

TEST_F(UsersRuntimes, AnOpenVinoThatCannotSaveGivesTheLineForOvc)
{
    const Answer answer = saveIr("libstand_in_openvino.so", "m.xml");
    EXPECT_EQ(answer.status, 2);
    EXPECT_THAT(answer.err, HasSubstr("ovc model.pb --output_model model.xml --compress_to_fp16=False"));
    EXPECT_THAT(scratch.names(), Not(Contains("m.xml")));
    EXPECT_EQ(saveIr("libstand_in_openvino.so", "m.pb").status, 0);
}

TEST_F(UsersRuntimes, AnOpenVinoWithTheOlderAbiSavesWithOneNameForEachEnd)
{
    for (const std::string precision : {"fp32", "fp16"}) {
        const Answer answer = saveIr("libstand_in_openvino_saving.so", "m.xml", precision);
        EXPECT_THAT(answer.out, HasSubstr("Passed in OpenVINO")) << answer.err;
        EXPECT_THAT(contentOf(scratch / "m.xml"), testing::AllOf(HasSubstr("names='x'"), HasSubstr("names='y'")));
        EXPECT_EQ(contentOf(scratch / "m.bin"), precision);
    }
}

} // namespace
} // namespace gm
