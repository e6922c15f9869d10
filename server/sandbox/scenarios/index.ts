import { kplaneCrds } from '@/lib/schemas/crd';
import { demo } from './demo';
import type { Scenario } from './scenario';

const empty: Scenario = { crds: kplaneCrds('Namespaced'), users: {}, seed: async () => undefined };

export const SCENARIOS = { demo, empty };

export type ScenarioName = keyof typeof SCENARIOS;
