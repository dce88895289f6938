// What this process remembers of one site. `row` is what the file's table says of it.
//
// Between two requests to the gate, a site goes through three stages. At first it notes any value. Then it notes only
// values that hold a marker. Once its fuel is spent, its taps let all pass but texts that could be a marker.
"use strict";

const [FUEL, OPEN_LOOKS, PLAIN_NOTES, MARKED_NOTES] = [400, 50, 16, 100];

// All sites have the same members, which lets V8 compile a tap down to a few instructions.
class Site {
  constructor(row) {
    this.row = row;
    this.values = row.values ? [...row.values, null].slice(0, -1) : null; // the operands; never an array of numbers only
    this.begin();
  }

  begin() {
    this.isAwaited = this.row.isAwaited === true;
    this.holdsText = this.held = this.failed = this.isSkipped = false;
    this.starts = this.raised = 0;
    this.firstTimer = null;
    this.refuel();
  }

  refuel() {
    this.fuel = this.markedLooks = FUEL;
    this.plainNotes = this.row.own ? PLAIN_NOTES : 0; // a library compares much that is no answer
    this.markedNotes = MARKED_NOTES;
  }

  get isUnused() {
    return this.fuel === FUEL;
  }

  get notesAnyValue() {
    return this.plainNotes > 0 && this.fuel >= FUEL - OPEN_LOOKS;
  }
}

module.exports = { Site };
