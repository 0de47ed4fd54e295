/* The live page, which the build embeds from daemon/web. */
#include "daemon/api/routes.h"

static const unsigned char page[] = {
#include "index.html.inc"
};

void get_page(Request *request)
{
    g_autoptr(GBytes) body = g_bytes_new_static(page, sizeof page);
    request_answer(request, 200, "text/html; charset=utf-8", body);
}
