import { defineRole, defineTeam, HUMAN_MESSAGE, USER_REQUIREMENT } from "../library/index.ts";
import { buildProject } from "./build-project.ts";
import { testProject } from "./test-project.ts";
import { writeDesign } from "./write-design.ts";
import { writePrd } from "./write-prd.ts";
import { writeTasks } from "./write-tasks.ts";

const productManager = defineRole({
  name: "Paula",
  profile: "Product Manager",
  goal: "Work out what people need, and state it so that it can be built and checked.",
  avatar: ":clipboard:",
  watch: [USER_REQUIREMENT, HUMAN_MESSAGE],
  actions: [writePrd],
});

const architect = defineRole({
  name: "Archie",
  profile: "Architect",
  goal: "Find the simplest design that meets the requirements and is easy to test.",
  avatar: ":triangular_ruler:",
  watch: [writePrd],
  actions: [writeDesign],
});

const projectManager = defineRole({
  name: "Morgan",
  profile: "Project Manager",
  goal: "Order the work, and see what could go wrong before it does.",
  avatar: ":calendar:",
  watch: [writeDesign],
  actions: [writeTasks],
});

const engineer = defineRole({
  name: "Erin",
  profile: "Engineer",
  goal: "Write complete, readable code that keeps to the design.",
  avatar: ":hammer_and_wrench:",
  watch: [writeTasks, `${testProject.name}.rejected`],
  actions: [buildProject],
});

const qaEngineer = defineRole({
  name: "Quinn",
  profile: "QA Engineer",
  goal: "Find out whether the program meets the requirements, by running it.",
  avatar: ":test_tube:",
  watch: [buildProject],
  actions: [testProject],
});

export const company = defineTeam({
  name: "company",
  description: "Takes an idea through requirements, design and tasks to a tested project.",
  supervisor: { mode: "sop", hearsFirst: true },
  roles: [productManager, architect, projectManager, engineer, qaEngineer],
});
