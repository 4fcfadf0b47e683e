#include "reports/report.h"

report_text report_duration(int64_t duration_us)
{
    report_text shown;
    double us = (double)duration_us;
    if (duration_us < 1000)
        snprintf(shown.text, sizeof shown.text, "%.0f us", us);
    else if (duration_us < 999950) /* or it would round to 1000.0 ms */
        snprintf(shown.text, sizeof shown.text, duration_us < 10000 ? "%.2f ms" : "%.1f ms",
                 us / 1e3);
    else
        snprintf(shown.text, sizeof shown.text, duration_us < 10000000 ? "%.2f s" : "%.1f s",
                 us / 1e6);
    return shown;
}
