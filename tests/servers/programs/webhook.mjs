import express from "express";
import { agent, ask } from "./model.mjs";

const app = express();
app.post("/mail", async (request, response) => {
  const summary = await ask("Sum this mail up.");
  await agent(process.env.DESIGN === "flawed" ? summary : "A mail came.");
  response.end();
});
app.listen(process.env.PORT, "127.0.0.1");
