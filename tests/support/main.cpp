#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "support/harness.h"

namespace {

// Doctest counts a test that returned early as passed; this does not.
class Tally : public doctest::ConsoleReporter {
public:
    using ConsoleReporter::ConsoleReporter;

    void test_case_start(const doctest::TestCaseData& test) override {
        ConsoleReporter::test_case_start(test);
        skips_before_ = dusknet::test::skips();
    }

    void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
        ConsoleReporter::test_case_end(stats);
        ++(!stats.testCaseSuccess ? failed_ : dusknet::test::skips() != skips_before_ ? skipped_ : passed_);
    }

    void test_run_end(const doctest::TestRunStats& /*stats*/) override {
        for (const auto& [reason, count] : dusknet::test::skips()) s << "skipped (" << count << "): " << reason << '\n';
        s << passed_ << " passed, " << failed_ << " failed, " << skipped_ << " skipped\n";
    }

private:
    std::map<std::string, int> skips_before_;
    int passed_ = 0, failed_ = 0, skipped_ = 0;
};

}  // namespace

REGISTER_REPORTER("tally", 1, Tally);

int main(int argc, char** argv) {
    doctest::Context context;
    context.addFilter("reporters", "tally");
    context.applyCommandLine(argc, argv);
    return context.run();
}
