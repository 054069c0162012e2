// Run the explorer's cell, and no other. If the user has changed or deleted it, insert a new one.
async function startExplorer(path, source) {
  while (!window.jupyterapp) await new Promise((resolve) => setTimeout(resolve, 50));
  const app = window.jupyterapp;
  await app.restored;
  const panel = await app.commands.execute("docmanager:open", { path, factory: "Notebook" });
  await Promise.all([panel.context.ready, panel.sessionContext.ready]);
  app.shell.collapseLeft();

  const notebook = panel.content;
  const isExplorerCell = ({ model }) =>
    model.type === "code" && model.sharedModel.getSource() === source;
  if (!notebook.widgets.some(isExplorerCell)) {
    notebook.model.sharedModel.insertCell(0, { cell_type: "code", source });
  }
  const index = notebook.widgets.findIndex(isExplorerCell);
  notebook.deselectAll();
  notebook.activeCellIndex = index;
  notebook.widgets[index].inputHidden = true;
  await app.commands.execute("notebook:run-cell");
}
