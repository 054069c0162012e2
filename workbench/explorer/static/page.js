// JupyterLab's shortcuts match the focused element itself, so that element must opt out.
document.addEventListener("focusin", ({ target }) => {
  if (target.closest(".workbench-explorer")) target.dataset.lmSuppressShortcuts = "true";
});
// The notebook would take the focus after a click on a table cell or a plot.
document.addEventListener("mousedown", ({ target }) => {
  target.closest?.(".workbench-explorer")?.setAttribute("tabindex", "-1");
}, true);
// plotly measures its container only when the window is resized.
document.addEventListener("animationstart", ({ animationName }) => {
  if (animationName === "workbench-shown") window.dispatchEvent(new Event("resize"));
});
