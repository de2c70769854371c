// Commands on random queues, with random wait lists, user events and ways of waiting.

#include <stdlib.h>

#include "tests/workload/steps.h"

enum { kMoves = 48, kLongestWaitList = 3, kLongestNapUs = 300 };

struct Graph {
  struct Worker* worker;
  cl_event events[kMoves];
  int event_count;
  cl_event gate;  // the user event that has yet to be set, if any
};

static int below(struct Graph* graph, int limit) {
  return rand_r(&graph->worker->random_state) % limit;
}

static cl_event recent_event(struct Graph* graph) {
  const int span = graph->event_count < 8 ? graph->event_count : 8;
  return graph->events[graph->event_count - 1 - below(graph, span)];
}

static void open_gate(struct Graph* graph) {
  if (graph->gate) REQUIRE(clSetUserEventStatus(graph->gate, CL_COMPLETE));
  graph->gate = NULL;
}

static void toggle_gate(struct Graph* graph) {
  if (graph->gate) {
    open_gate(graph);
    return;
  }
  cl_int error = CL_SUCCESS;
  graph->gate = clCreateUserEvent(graph->worker->context, &error);
  require(error, "clCreateUserEvent");
  graph->events[graph->event_count++] = graph->gate;
}

static void add_command(struct Graph* graph) {
  cl_event awaited[kLongestWaitList] = {NULL};
  const int count =
      graph->event_count > 0 && below(graph, 2) ? below(graph, kLongestWaitList) + 1 : 0;
  for (int index = 0; index < count; ++index) awaited[index] = recent_event(graph);
  const cl_event* wait_list = count > 0 ? awaited : NULL;
  cl_event* event = below(graph, 3) ? &graph->events[graph->event_count++] : NULL;

  const int queue = below(graph, kQueueCount);
  cl_command_queue handle = graph->worker->queues[queue];
  const int kind = below(graph, 8);
  if (kind == 0) {
    REQUIRE(clEnqueueMarkerWithWaitList(handle, count, wait_list, event));
  } else if (kind == 1) {
    const bool listed = queue != kUnorderedQueue || graph->worker->options->barrier_lists;
    REQUIRE(
        clEnqueueBarrierWithWaitList(handle, listed ? count : 0, listed ? wait_list : NULL, event));
  } else if (kind < 5) {
    write_async(graph->worker, queue, awaited[0], event);
  } else {
    launch(graph->worker, queue, awaited[0], event);
  }
}

static void wait_somehow(struct Graph* graph) {
  const struct Worker* worker = graph->worker;
  open_gate(graph);
  for (int queue = 0; queue < kQueueCount; ++queue) REQUIRE(clFlush(worker->queues[queue]));

  cl_command_queue queue = worker->queues[below(graph, kQueueCount)];
  const int way = below(graph, graph->event_count > 0 ? 4 : 2);
  if (way == 0) {
    REQUIRE(clFinish(queue));
  } else if (way == 1) {
    char byte = 0;
    REQUIRE(clEnqueueReadBuffer(queue, worker->buffers[0], CL_TRUE, 0, 1, &byte, 0, NULL, NULL));
  } else if (way == 2) {
    cl_event event = recent_event(graph);
    REQUIRE(clWaitForEvents(1, &event));
  } else {
    poll_until_done(recent_event(graph));
  }
}

void run_random_graph(struct Worker* worker) {
  struct Graph graph = {worker};
  for (int move = 0; move < kMoves; ++move) {
    const int kind = below(&graph, 12);
    if (kind == 0) {
      toggle_gate(&graph);
    } else if (kind == 1) {
      wait_somehow(&graph);
    } else if (kind == 2) {
      sleep_us(below(&graph, kLongestNapUs));
    } else {
      add_command(&graph);
    }
  }
  open_gate(&graph);
  finish_all(worker);
  for (int index = 0; index < graph.event_count; ++index) {
    REQUIRE(clReleaseEvent(graph.events[index]));
  }
}
