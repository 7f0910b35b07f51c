// The pointer and the wheel on the plot: hovering, selecting, panning, measuring and zooming.

function listenToPointer() {
  /** @type {{ x: number, y: number, view: View, mode: "pan" | "overview" | "measure", hasMoved: boolean } | null} */
  let drag = null;
  /** @param {number} x */
  const centreOverview = (x) => centreOn(timeAt(wholeRun(view, trace), x), view.end - view.start);

  canvas.onpointerdown = ({ button, offsetX: x, offsetY: y, shiftKey, pointerId }) => {
    if (button !== 0 || x < view.gutter) return;
    const mode = y < OVERVIEW_HEIGHT ? "overview" : shiftKey ? "measure" : "pan";
    drag = { x, y, view: { ...view }, mode, hasMoved: false };
    canvas.setPointerCapture(pointerId);
    if (mode === "overview") centreOverview(x);
  };
  canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
    pointerX = x < view.gutter ? null : x;
    if (!drag) {
      if (!isPinned) setFocus(x < view.gutter ? null : focusAt(layout, view, x, y), { x, y });
      return;
    }
    drag.hasMoved ||= Math.hypot(x - drag.x, y - drag.y) > 3;
    if (!drag.hasMoved) return;
    if (drag.mode === "overview") {
      centreOverview(x);
    } else if (drag.mode === "measure") {
      stretch = [clamp(timeAt(view, drag.x), view.start, view.end), clamp(timeAt(view, x), view.start, view.end)];
      setFocus(null);
    } else {
      const shift = timeAt(drag.view, drag.x) - timeAt(drag.view, x);
      scroller.scrollTop = drag.view.scroll + drag.y - y;
      showTimes(drag.view.start + shift, drag.view.end + shift);
    }
  };
  canvas.onpointerup = ({ offsetX: x, offsetY: y }) => {
    if (stretch) showTimes(Math.min(...stretch), Math.max(...stretch));
    else if (drag && !drag.hasMoved) select(focusAt(layout, view, x, y));
  };
  canvas.onlostpointercapture = () => {
    drag = stretch = null;
    requestDraw();
  };
  canvas.onpointerleave = () => {
    pointerX = null;
    if (!isPinned) setFocus(null);
  };
  scroller.onscroll = () => {
    if (!isPinned) setFocus(null);
    requestDraw();
  };
  canvas.addEventListener(
    "wheel",
    (event) => {
      if (event.offsetX < view.gutter) return;
      event.preventDefault();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      const [across, down] = [event.deltaX * unit, event.deltaY * unit];
      if (event.shiftKey || Math.abs(across) > Math.abs(down)) pan((across || down) / plotWidth(view));
      // A pinch comes as small steps with Ctrl.
      else zoom(2 ** clamp(down / (event.ctrlKey ? 60 : 240), -1, 1), event.offsetX);
    },
    { passive: false },
  );
}
