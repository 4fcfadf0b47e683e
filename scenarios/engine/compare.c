#include "scenarios/engine/scenario.h"

bool comparison_holds(comparison how, double measured, double value)
{
    switch (how) {
    case COMPARE_EQUAL:
        return measured == value;
    case COMPARE_NOT_EQUAL:
        return measured != value;
    case COMPARE_LESS:
        return measured < value;
    case COMPARE_AT_MOST:
        return measured <= value;
    case COMPARE_GREATER:
        return measured > value;
    case COMPARE_AT_LEAST:
        return measured >= value;
    }
    return false;
}
