#pragma once

#include "tools/proof/contradiction.h"
#include "tools/proof/endorsement.h"

namespace clwitness {

// Whether no honest driver can have given these numbers. Nothing else grants the level `proven`.
// It knows no trace and no rule, and shares no arithmetic with the detectors.
bool verify(const Contradiction& contradiction);

// Whether the terms bear the claim out. Nothing else grants the state `confirmed`.
bool verify(const Endorsement& endorsement);

}  // namespace clwitness
