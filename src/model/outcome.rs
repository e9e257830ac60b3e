//! The closed sets that results are made of.

/// Declares an enum whose JSON, command-line and display names are the same kebab-case words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::VariantNames, strum::IntoStaticStr, schemars::JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($(#[$variant_doc])* $variant),* }
    };
}
pub(crate) use words;

words!(
    /// The class of a result.
    Outcome {
        Pass,
        ConfigureError,
        CompileError,
        CompileIce,
        LinkError,
        DeviceLinkError,
        DeviceLinkCrash,
        RuntimeNan,
        RuntimeCrash,
        TestFailure,
        OutOfMemory,
        Timeout,
        Unknown,
        ModuleError,
        ToolchainDrift,
        Infra,
        NotRun,
    }
);

impl Outcome {
    /// Whether the result says anything about its toolchain.
    pub fn is_conclusive(self) -> bool {
        !matches!(self, Self::ModuleError | Self::ToolchainDrift | Self::Infra | Self::NotRun)
    }

    pub fn is_crash_of_a_tool(self) -> bool {
        matches!(self, Self::CompileIce | Self::DeviceLinkCrash)
    }

    pub fn is_failure(self) -> bool {
        self.is_conclusive() && self != Self::Pass
    }
}

words!(
    /// What a stage does: a hint to the classifier.
    StageKind { Fetch, Configure, Build, Test }
);

words!(
    /// How a cell differs from its baseline, worst first.
    Change { Regressed, Changed, New, Flaky, Inconclusive, Fixed, StillFailing, StillPassing }
);

words!(SweepState { Running, Finished, Cancelled, Interrupted });
