#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <thread>

#include "video/process.h"
#include "video/stage.h"

namespace dusknet::test {
namespace {

// Sends its bytes to the first client on a loopback port. Then it hangs up or, if it stalls, waits for the client to.
class Server {
public:
    enum class Then : uint8_t { hangs_up, stalls };

    Server(std::string bytes, Then then) : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
        auto* address = reinterpret_cast<sockaddr*>(&address_);
        socklen_t size = sizeof address_;
        REQUIRE(::bind(listener_.number(), address, size) == 0);
        REQUIRE(::listen(listener_.number(), 1) == 0);
        ::getsockname(listener_.number(), address, &size);
        thread_ = std::jthread([this, bytes = std::move(bytes), then] {
            const video::Descriptor client(::accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC));
            ::send(client.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
            if (then == Then::hangs_up) ::shutdown(client.number(), SHUT_WR);
            for (char request[256]; ::recv(client.number(), request, sizeof request, 0) > 0;) continue;
        });
    }
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server() { ::shutdown(listener_.number(), SHUT_RDWR); }

    std::string host() const { return fmt::format("127.0.0.1:{}", ntohs(address_.sin_port)); }

private:
    sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    video::Descriptor listener_;
    std::jthread thread_;
};

// The lines go to a named pipe, which holds up the first frame until it is opened, after `wait`.
std::string held_up(const std::string& command, const std::string& wait) {
    return fmt::format("mkfifo lines; {} -out lines 2>log & {}; timeout 20 cat lines; cat log >&2; wait $!", command,
                       wait);
}

TEST_CASE("video: a live source that outruns us gives its newest frame, and a file on a server gives all") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    stage.run("colour c.mkv");
    const std::string video = read_file(stage / "c.mkv");
    const Server camera(video, Server::Then::hangs_up);
    const auto live = stage.run(held_up("demo tcp://" + camera.host(), "await grep -q 'the stream ended' log"));
    CHECK_MESSAGE(live.status == 0, live.err);
    const auto frames = parse_lines(live.out);
    REQUIRE(!frames.empty());
    CHECK(frames.size() <= 2);
    CHECK(frames.back()["frame_id"] == Stage::length);
    CHECK(frames.back()["time"] == 1.9);

    const Server web(fmt::format("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{}", video.size(), video),
                     Server::Then::hangs_up);
    const auto stored = stage.run("no_proxy=127.0.0.1 demo http://" + web.host() + "/c.mkv");
    check_walk(stored, Stage::length, false);
    CHECK(stored.err.find("the stream ended") == std::string::npos);
}

TEST_CASE("video: two streams that start together are paired by their times") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    stage.run("colour c.mkv; depth d.mkv");
    const Server colour(read_file(stage / "c.mkv"), Server::Then::hangs_up);
    const Server depth(read_file(stage / "d.mkv"), Server::Then::hangs_up);
    check_walk(stage.run(fmt::format("demo tcp://{} tcp://{} -pair_by_time -all_frames -depth_scale 1000",
                                     colour.host(), depth.host())),
               Stage::length, true);
}

TEST_CASE("video: -live drops a pipe's frames in whole pairs") {
    const Stage stage;
    // The writers have far more than the pipes hold, so they finish only if frames are dropped.
    const auto outcome =
        stage.run("mkfifo c d; " + held_up("demo c d -raw 64x48 -raw_second 64x48 -depth_scale 1000 -live",
                                           "(for i in $(seq 20); do cat depth.raw; done >d & "
                                           "for i in $(seq 20); do cat colour.raw; done >c; wait)"));
    CHECK_MENTIONS(outcome.err, "dropped to keep up");
    const auto frames = parse_lines(outcome.out);
    REQUIRE(!frames.empty());
    CHECK(frames.back()["frame_id"] == 400);
    for (const auto& frame : frames)
        CHECK(frame["objects"][0]["distance"].get<double>() ==
              doctest::Approx(2.001 + 0.05 * ((frame["frame_id"].get<int>() - 1) % Stage::length)));
}

TEST_CASE("video: a stream that stalls is an error, which keeps its password to itself") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    const Server camera("", Server::Then::stalls);
    const auto silent = stage.run("demo -timeout 0.3 rtsp://admin:secret@" + camera.host() + "/door");
    CHECK(silent.status == 1);
    CHECK_MENTIONS(silent.err, "rtsp://" + camera.host() + "/door: stalled");
    CHECK(silent.err.find("secret") == std::string::npos);

    const auto outcome = stage.run(
        "mkfifo c; exec 3<>c; head -c 46080 colour.raw >c; demo c -raw 64x48 -timeout 0.2 -out_filename o.mp4");
    CHECK(outcome.status == 1);
    CHECK_MENTIONS(outcome.err, "c: stalled");
    check_walk(outcome, 5, false);
    CHECK(stage.probe("o.mp4") == "64,48,5");
}

TEST_CASE("video: Ctrl-C and the time limit finish the video") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    stage.run("colour -c:v rawvideo -f nut c.nut");
    const Server camera(read_file(stage / "c.nut"), Server::Then::stalls);
    // A terminal signals the whole group, ffmpeg too.
    const auto outcome = stage.run(fmt::format(
        "set -m; dusknet detector demo a.data a.cfg a.weights -nogpu -threads 1 tcp://{} -all_frames -timeout 0 "
        "-out r.jsonl -out_filename o.mp4 & set +m; await grep -q 'frame_id\":15' r.jsonl; kill -INT -- -$!; wait $!",
        camera.host()));
    CHECK(outcome.status == 130);
    const size_t count = parse_lines(read_file(stage / "r.jsonl")).size();
    CHECK_MENTIONS(outcome.err, fmt::format("interrupted after {} frames", count));
    CHECK(stage.probe("o.mp4") == fmt::format("64,48,{}", count));

    // At this pace the second frame is 100 s away.
    const auto limited = stage.run("demo colour.raw -raw 64x48 -live -fps 0.01 -time_limit_sec 1");
    CHECK(limited.status == 0);
    CHECK_MENTIONS(limited.err, "the time limit came after 1 frame");
}

}  // namespace
}  // namespace dusknet::test
