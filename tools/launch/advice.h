#pragma once

#include "tools/launch/survey.h"

// What `doctor` finds in the way, and what to type. `program` may be empty.
namespace clwitness {

struct Obstacle {
  std::string cause;
  std::string command;  // the line to type; may be empty
};

// For a driver that the loader opens, but that gives it no device.
Obstacle driver_obstacle(const DriverEntry& driver, const Survey& survey);

// The drivers and settings on this machine that the loader does not read.
std::vector<Obstacle> environment_obstacles(const LoaderFacts& loader);

// What this system would do to keep the library out, and the way round it.
std::vector<Obstacle> obstacles_to_recording(const std::optional<OpenclLibrary>& library,
                                             const std::string& program);

// Command lines, each of which records the program.
std::vector<std::string> recording_recipes(const std::optional<OpenclLibrary>& library,
                                           const std::string& program);

}  // namespace clwitness
