"""A static model: one vector for each token, whatever stands around it."""

from torch import Tensor, nn

from lab.models.backbone import STATES_ONLY, Backbone, Batch, Reading, Request


class Static(Backbone):
    offers = frozenset[str]()
    layers = 0
    context = None

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.table = nn.Parameter(table.detach())

    def forward(self, batch: Batch, request: Request = STATES_ONLY) -> Reading:
        return Reading(states=[self.table[batch.ids]])

    def embedding_table(self) -> Tensor:
        return self.table

    def layer_groups(self) -> list[list[nn.Parameter]]:
        return self.grouped(self)
