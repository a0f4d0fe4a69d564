// Runs in_pyodide.py in Pyodide, with the project's source mounted.
const fs = require("node:fs");
const path = require("node:path");

require("pyodide")
  .loadPyodide()
  .then((pyodide) => {
    pyodide.mountNodeFS("/project", path.join(__dirname, "..", "..", "src"));
    pyodide.runPython("import sys; sys.dont_write_bytecode = True; sys.path.append('/project')");
    return pyodide.runPythonAsync(fs.readFileSync(path.join(__dirname, "in_pyodide.py"), "utf8") + "\nawait main()");
  })
  .catch((error) => {
    console.error(error.message);
    process.exit(1);
  });
