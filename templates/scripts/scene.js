// Where everything on a timeline is, in pixels, for one range of the axis.
const GUTTER = 56;
const EDGE = 1.2;
const TIER = 20;
const BAR = 20;
const THINNEST_BAR = 2;
const ROW_OF_BARS = 26;
const ROW_OF_MARKS = 46;
const ROOM_FOR_LAST_LABEL = 0.12;
const MARK_LANES = ["You", "Model", "Engine"];

class Scene {
  // `header` is the height of the proof above the lanes, and `flags` are the session's other findings.
  constructor(drawing, range, width, header, flags) {
    Object.assign(this, { drawing, range, width: width - GUTTER });
    // The range takes up `span`. The rest of the width, with the range's own `EDGE`, is for the last marks' labels.
    this.span = this.width * Math.min(1, (1 - ROOM_FOR_LAST_LABEL) / (1 - EDGE / (range[1] - range[0])));
    this.rows = new Map();
    let top = header;
    for (const [row, lane] of [...(flags.length ? [["flags", "Findings"]] : []), ...drawing.rows.entries()]) {
      const height = MARK_LANES.includes(lane) ? ROW_OF_MARKS : ROW_OF_BARS;
      this.rows.set(row, { lane, y: top + height / 2 });
      top += height;
    }
    this.height = top + (drawing.pauses.length ? TIER : 4);
    this.boxes = drawing.shapes
      .map((shape) => this.box(shape))
      .filter((box) => box.tail >= 0 && box.left <= this.width);
  }

  px(x) {
    return ((x - this.range[0]) / (this.range[1] - this.range[0])) * this.span;
  }

  shows(x) {
    return x >= this.range[0] && this.px(x) <= this.width;
  }

  // A span is idle from `left` to `began`, solid up to `right`, and of unknown length up to `tail`.
  box(shape) {
    const isMark = shape.end === null;
    const left = this.px(shape.start);
    const right = isMark ? left : Math.max(this.px(shape.end), left + THINNEST_BAR);
    const tail = shape.is_open ? Math.max(right, this.px(shape.end + data.template.unknown_end)) : right;
    return {
      shape,
      isMark,
      left,
      began: this.px(shape.began ?? shape.start),
      right,
      tail,
      y: this.rows.get(shape.row).y,
    };
  }

  boxAt(x, y) {
    const distance = (box) => Math.max(box.left - x, x - box.tail, 0) - (box.shape.style === "failed" ? 4 : 0);
    const near = this.boxes.filter(
      (box) => Math.abs(box.y - y) <= (box.isMark ? ROW_OF_MARKS : ROW_OF_BARS) / 2 && distance(box) < 14,
    );
    return near.reduce((best, box) => (distance(box) < distance(best) ? box : best), near[0]);
  }
}
