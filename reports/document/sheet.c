#include "reports/document/sheet.h"

#include "reports/document/text.h"
#include "reports/report.h"

static char *share_text(rpc_heap *heap, int64_t ppm)
{
    if (ppm > 0 && ppm < 500)
        return rpc_copy_text(heap, "<0.1%");
    if (ppm < RPC_PPM && ppm >= RPC_PPM - 500)
        return rpc_copy_text(heap, ">99.9%");
    return rpc_format(heap, ppm % RPC_PPM ? "%.1f%%" : "%.0f%%", (double)ppm / 1e4);
}

char *sheet_cell_text(rpc_heap *heap, sheet_cell cell)
{
    switch (cell.unit) {
    case UNIT_COUNT:
        return text_count(heap, cell.value);
    case UNIT_DURATION:
        return text_duration(heap, cell.value);
    case UNIT_AT_MOST:
        return rpc_format(heap, "<=%s", report_duration(cell.value).text);
    case UNIT_CLOCK:
        return rpc_format(heap, "%.3f s", (double)cell.value / 1e6);
    case UNIT_SHARE:
        return share_text(heap, cell.value);
    case UNIT_TEXT:
        break;
    }
    return text_clean(heap, cell.text);
}
