export interface Prompt {
  name: string;
  description: string;
  text: string;
}

export const PROMPTS: Prompt[] = [];
