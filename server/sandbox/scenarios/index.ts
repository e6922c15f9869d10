import { kplaneCrds } from '@/lib/schemas/crd';
import { demo } from './demo';
import { legacy } from './legacy';
import type { Scenario } from '../seed';

const empty: Scenario = { crds: kplaneCrds('Namespaced'), users: {}, seed: async () => undefined };

export const SCENARIOS = { demo, legacy, empty };

export type ScenarioName = keyof typeof SCENARIOS;
