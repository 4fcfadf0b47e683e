/* A sweep as JUnit XML: one suite, with a case for each run. The suite's counts come first in the
 * file and are known last, so the cases wait in memory. */
#include <errno.h>
#include <libxml/xmlwriter.h>
#include <string.h>

#include "cli/sweep/sweep.h"
#include "reports/document/text.h"

struct sweep_junit {
    const sweep *asked;
    FILE *file;
    xmlBuffer *cases;
    xmlTextWriter *writer;
    long long tests, failures;
    double wall_s;
};

static bool cannot_write(const sweep *asked, rpc_problem *problem)
{
    return rpc_fail(problem, RPC_EXIT_MACHINE, "cannot write %s: %s", asked->junit,
                    strerror(errno));
}

sweep_junit *sweep_junit_open(const sweep *asked, rpc_heap *heap, rpc_problem *problem)
{
    sweep_junit *self = RPC_NEW(heap, sweep_junit);
    self->asked = asked;
    self->file = fopen(asked->junit, "we");
    if (!self->file) {
        cannot_write(asked, problem);
        return NULL;
    }
    self->cases = xmlBufferCreate();
    xmlBufferSetAllocationScheme(self->cases, XML_BUFFER_ALLOC_DOUBLEIT);
    self->writer = xmlNewTextWriterMemory(self->cases, 0);
    xmlTextWriterSetIndent(self->writer, 1);
    return self;
}

static void start_case(sweep_junit *self, const char *class_name, const char *name)
{
    self->tests++;
    xmlTextWriterStartElement(self->writer, BAD_CAST "testcase");
    xmlTextWriterWriteAttribute(self->writer, BAD_CAST "classname", BAD_CAST class_name);
    xmlTextWriterWriteAttribute(self->writer, BAD_CAST "name", BAD_CAST name);
}

void sweep_junit_add(sweep_junit *self, size_t scenario_index, const json_t *outcome)
{
    rpc_heap heap = {0};
    xmlTextWriter *writer = self->writer;
    double wall_s = json_number_value(json_object_get(outcome, "wall_s"));
    self->wall_s += wall_s;
    const char *case_name = rpc_format(&heap, "seed %lld", outcome_number(outcome, "seed"));
    const vary *varied = &self->asked->set.varied;
    for (size_t i = 0; i < varied->key_count; i++)
        case_name = rpc_format(&heap, "%s %s", case_name,
                               vary_assignment(varied, scenario_index, i, &heap));
    start_case(self, text_clean(&heap, outcome_text(outcome, "scenario")),
               text_clean(&heap, case_name));
    xmlTextWriterWriteFormatAttribute(writer, BAD_CAST "time", "%.3f", wall_s);
    const json_t *failures = json_object_get(outcome, "failures");
    for (size_t i = 0; i < json_array_size(failures); i++) {
        const json_t *failure = json_array_get(failures, i);
        const char *name = text_clean(&heap, outcome_text(failure, "name"));
        if (i == 0) {
            xmlTextWriterStartElement(writer, BAD_CAST "failure");
            xmlTextWriterWriteAttribute(writer, BAD_CAST "message", BAD_CAST name);
        }
        xmlTextWriterWriteFormatString(writer, "%s: %s\n", name,
                                       text_clean(&heap, outcome_text(failure, "measured")));
    }
    if (json_array_size(failures)) {
        self->failures++;
        const char *command =
            sweep_command(self->asked, scenario_index, outcome_number(outcome, "seed"), &heap);
        xmlTextWriterWriteString(writer, BAD_CAST text_clean(&heap, command));
        xmlTextWriterEndElement(writer);
    }
    xmlTextWriterEndElement(writer);
    rpc_heap_sweep(&heap);
}

bool sweep_junit_close(sweep_junit *self, uint64_t unfinished, rpc_problem *problem)
{
    if (unfinished) {
        start_case(self, "sweep", "finishes");
        xmlTextWriterStartElement(self->writer, BAD_CAST "error");
        xmlTextWriterWriteFormatAttribute(self->writer, BAD_CAST "message",
                                          "%llu runs did not finish",
                                          (unsigned long long)unfinished);
        xmlTextWriterEndElement(self->writer);
        xmlTextWriterEndElement(self->writer);
    }
    xmlFreeTextWriter(self->writer);
    xmlTextWriter *writer = xmlNewTextWriter(xmlOutputBufferCreateFile(self->file, NULL));
    xmlTextWriterStartDocument(writer, NULL, "UTF-8", NULL);
    xmlTextWriterStartElement(writer, BAD_CAST "testsuites");
    xmlTextWriterStartElement(writer, BAD_CAST "testsuite");
    xmlTextWriterWriteAttribute(writer, BAD_CAST "name", BAD_CAST "rpcsim");
    xmlTextWriterWriteFormatAttribute(writer, BAD_CAST "tests", "%lld", self->tests);
    xmlTextWriterWriteFormatAttribute(writer, BAD_CAST "failures", "%lld", self->failures);
    xmlTextWriterWriteFormatAttribute(writer, BAD_CAST "errors", "%d", unfinished > 0);
    xmlTextWriterWriteFormatAttribute(writer, BAD_CAST "time", "%.3f", self->wall_s);
    xmlTextWriterWriteRaw(writer, BAD_CAST "\n");
    xmlTextWriterWriteRaw(writer, xmlBufferContent(self->cases));
    xmlTextWriterEndDocument(writer);
    xmlFreeTextWriter(writer);
    xmlBufferFree(self->cases);
    bool written = !ferror(self->file);
    return (fclose(self->file) == 0 && written) || cannot_write(self->asked, problem);
}
