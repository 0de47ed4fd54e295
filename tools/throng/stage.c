#include "tools/throng/stage.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "daemon/api/tokens.h"

enum { READY_WITHIN_MS = 120000, LOOK_EVERY_MS = 20 };

char *stage_program_folder(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    return g_path_get_dirname(program ? program : ".");
}

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static int free_port(void)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0 || bind(probe, (struct sockaddr *)&address, size) != 0 ||
        getsockname(probe, (struct sockaddr *)&address, &size) != 0)
        g_error("no port on loopback is free");
    close(probe);
    return ntohs(address.sin_port);
}

/* In a group of its own, so that Ctrl-C reaches only us, and we stop them in order. */
static void prepare_child(void *context)
{
    (void)context;
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static bool spawn(const char *const *words, GPid *child, Error *error)
{
    g_autoptr(GError) failure = NULL;
    return g_spawn_async(NULL, (char **)words, NULL, G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, NULL,
                         child, &failure) ||
           error_set(error, "%s", failure->message);
}

/* Daemons are often in a folder that is not on an ordinary user's PATH. */
static char *find_program(const char *name, const char *likely_folder)
{
    g_autofree char *likely = g_build_filename(likely_folder, name, NULL);
    for (const char *const *path = (const char *const[]){likely, name, NULL}; *path; path++) {
        char *found = g_find_program_in_path(*path);
        if (found)
            return found;
    }
    return g_build_filename("/usr/sbin", name, NULL);
}

static bool start_broker(Stage *stage, Error *error)
{
    int port = free_port();
    stage->broker_url = g_strdup_printf("mqtt://127.0.0.1:%d", port);
    /* Changing to another user, as it does when root, would cancel its dying with us. */
    g_autofree char *settings = g_strdup_printf("listener %d 127.0.0.1\nallow_anonymous true\n"
                                                "max_queued_messages 0\nset_tcp_nodelay true\n"
                                                "log_type error\nuser %s\n",
                                                port, g_get_user_name());
    g_autofree char *path = g_build_filename(stage->folder, "mosquitto.conf", NULL);
    g_autofree char *program = find_program("mosquitto", "/usr/sbin");
    if (!g_file_test(program, G_FILE_TEST_IS_EXECUTABLE))
        return error_set(error, "the demo needs Mosquitto: sudo apt-get install mosquitto");
    return file_write(path, settings, strlen(settings), error) &&
           spawn((const char *const[]){program, "-c", path, NULL}, &stage->broker, error);
}

static bool start_daemon(Stage *stage, StageOptions options, Error *error)
{
    g_autofree char *address =
        g_strdup_printf("127.0.0.1:%d", options.http_port ? options.http_port : free_port());
    stage->http_url = g_strconcat("http://", address, NULL);
    g_autofree char *database = g_build_filename(stage->folder, "demo.db", NULL);
    g_autofree char *tokens = g_strconcat(database, ".tokens", NULL);
    if (!(stage->token = tokens_add(tokens, "demo", ROLE_OPERATOR, error)))
        return false;
    g_autofree char *folder = stage_program_folder();
    g_autofree char *program = find_program("throngd", folder);
    /* clang-format off */
    const char *const words[] = {
        program,
        "--site", options.site_path,
        "--db", database,
        "--broker", stage->broker_url,
        "--listen", address,
        "--clock", "data",
        options.model_path ? "--model" : NULL, options.model_path,
        NULL};
    /* clang-format on */
    return spawn(words, &stage->daemon, error);
}

/* With no path, it only connects. */
static bool answers(const char *url, const char *path)
{
    g_autofree char *whole = g_strconcat("http", strstr(url, "://"), path, NULL);
    CURL *request = curl_easy_init();
    curl_easy_setopt(request, CURLOPT_URL, whole);
    curl_easy_setopt(request, CURLOPT_PROXY, "");
    curl_easy_setopt(request, path ? CURLOPT_NOBODY : CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(request, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(request, CURLOPT_TIMEOUT, 1L);
    bool answered = curl_easy_perform(request) == CURLE_OK;
    curl_easy_cleanup(request);
    return answered;
}

static bool await(Stage *stage, const char *url, const char *path, Error *error)
{
    for (int waited_ms = 0; waited_ms < READY_WITHIN_MS; waited_ms += LOOK_EVERY_MS) {
        g_usleep(LOOK_EVERY_MS * G_TIME_SPAN_MILLISECOND);
        if (!stage_check(stage, error))
            return false;
        if (answers(url, path))
            return true;
    }
    return error_set(error, "%s did not become ready", url);
}

bool stage_open(Stage *stage, StageOptions options, Error *error)
{
    g_autoptr(GError) failure = NULL;
    stage->folder = g_dir_make_tmp("throng-demo-XXXXXX", &failure);
    if (!stage->folder)
        return error_set(error, "%s", failure->message);
    return start_broker(stage, error) && await(stage, stage->broker_url, NULL, error) &&
           start_daemon(stage, options, error) && await(stage, stage->http_url, "/readyz", error);
}

static bool still_runs(GPid *child, const char *name, Error *error)
{
    if (!*child || waitpid(*child, NULL, WNOHANG) == 0)
        return true;
    *child = 0;
    return error_set(error, "%s has ended", name);
}

bool stage_check(Stage *stage, Error *error)
{
    return still_runs(&stage->broker, "mosquitto", error) &&
           still_runs(&stage->daemon, "throngd", error);
}

static void stop(GPid child)
{
    if (child && kill(child, SIGTERM) == 0)
        waitpid(child, NULL, 0);
}

void stage_clear(Stage *stage)
{
    stop(stage->daemon);
    stop(stage->broker);
    g_autoptr(GDir) folder = stage->folder ? g_dir_open(stage->folder, 0, NULL) : NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(stage->folder, name, NULL);
        g_remove(path);
    }
    if (folder)
        g_rmdir(stage->folder);
    g_free(stage->folder);
    g_free(stage->broker_url);
    g_free(stage->http_url);
    g_free(stage->token);
}
