// Wheel, drag and pinch on a chart. A vertical swipe is left to the browser, by `touch-action` in the style sheet.
const DRAG_THRESHOLD = 4;

// `zoom(scale, x)` and `pan(pixels)` return whether the view changed.
// `point(x, y)` and `tap(x, y)` are in the node's pixels.
function listenForGestures(node, { zoom, pan, point, tap, leave }) {
  const pressed = new Map();
  let hasDragged = false;
  const within = (event) => {
    const { left, top } = node.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const on = (names, listener) =>
    names.split(" ").forEach((name) => node.addEventListener(name, listener, { passive: false }));

  // The wheel alone scrolls the page. A trackpad's pinch arrives as the wheel with Ctrl.
  on("wheel", (event) => {
    const unit = event.deltaMode ? 30 : 1;
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const isZoom = event.ctrlKey || event.metaKey;
    if (isZoom) zoom(Math.exp((event.deltaY * unit) / 400), within(event)[0]);
    if (isZoom || (isSideways && pan(-event.deltaX * unit))) event.preventDefault();
  });
  on("pointerdown", (event) => {
    hasDragged = pressed.size > 0;
    if (event.button === 0) pressed.set(event.pointerId, within(event)[0]);
  });
  on("pointermove", (event) => {
    const [x, before] = [within(event)[0], pressed.get(event.pointerId)];
    if (before === undefined) return point(...within(event));
    if (!hasDragged && Math.abs(x - before) < DRAG_THRESHOLD) return;
    hasDragged = true;
    node.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, x);
    const other = [...pressed].find(([id]) => id !== event.pointerId)?.[1];
    if (other === undefined) pan(x - before);
    else zoom(Math.max(Math.abs(before - other), 20) / Math.max(Math.abs(x - other), 20), other);
  });
  on("pointerup pointercancel pointerleave", (event) => pressed.delete(event.pointerId));
  on("pointerleave", (event) => event.pointerType === "mouse" && leave());
  on("click", (event) => hasDragged || event.target.closest("a") || tap(...within(event)));
}
