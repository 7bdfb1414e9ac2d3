// Entry point. The modules use event delegation, so they also apply to markup that is loaded later.
import "./charts.js";
import "./controls.js";
import "./forms.js";
import { startApp } from "./navigation.js";
import "./theme.js";

startApp();
